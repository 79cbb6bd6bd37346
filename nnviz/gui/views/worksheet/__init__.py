"""The Worksheet tab, which is `view`: a diagram on the left and a typeset page on the right."""
