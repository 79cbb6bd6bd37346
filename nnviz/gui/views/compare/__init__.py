"""The Compare tab, which is `view`: error curves above a table of `results`."""
