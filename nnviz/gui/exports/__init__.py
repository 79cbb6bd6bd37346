"""File > Export, and the pictures and animations that only a window can make."""
