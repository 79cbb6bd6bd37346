"""The main window, which puts the other rooms together, and its menus."""
