"""What is open in a window, and the threads that work on it. Nothing here is a widget."""
