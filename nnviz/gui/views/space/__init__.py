"""The Space tab: the rows as each layer sees them."""
