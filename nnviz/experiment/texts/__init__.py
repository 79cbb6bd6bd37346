"""What is particular to a run on a text."""
