"""The first ideas of a course, each on a network that is small enough to show whole."""
