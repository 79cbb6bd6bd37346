"""A text to write on from: reading it, and its rows."""
