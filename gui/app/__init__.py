"""Starts the program: the command line, the window and its menus."""
