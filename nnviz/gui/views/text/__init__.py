"""The Writing tab: what a network writes, and the odds that it writes by."""
