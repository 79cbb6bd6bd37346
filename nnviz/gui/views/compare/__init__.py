"""The Compare tab, which is `view`: error curves, or the `folds`, above a table of `results`."""
