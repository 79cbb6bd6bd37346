"""The theme, and the small pieces that every other room is built from."""
