"""The Landscape tab, which is `view`, with its `weight_pickers` and the `race` of other runs."""
