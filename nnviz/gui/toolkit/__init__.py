"""The theme, and the small pieces that the rest of the window is built from."""
