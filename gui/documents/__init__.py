"""Opens, saves and keeps the user's experiments."""
