"""One update, worked out by hand.

`update` has the numbers, `quantities` names them, `equations` says how each comes from the ones
before, in the `notation` of LaTeX, and `pages` puts those in order.
"""
