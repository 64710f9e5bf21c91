"""This package holds the neural networks that can be trained."""
