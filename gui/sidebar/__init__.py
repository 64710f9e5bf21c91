"""This package holds the controls that edit the experiment."""
