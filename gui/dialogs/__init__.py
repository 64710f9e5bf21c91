"""This package holds the dialogs."""
