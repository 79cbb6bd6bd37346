"""What is particular to a run on pictures."""
