"""Questions asked of a network that reads pictures."""
