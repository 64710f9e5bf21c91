"""The neural networks that can be trained."""
