"""A sequence of numbers to continue: its windows, and the linear models that choose them."""
