"""What the window draws. Each view is a function of the stage, and says where it applies."""
