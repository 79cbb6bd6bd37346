"""Rows that a network learns to make more of, from noise."""
