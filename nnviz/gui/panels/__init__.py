"""The fixed parts of the window: the transport, the four panels of views, and the strip."""
