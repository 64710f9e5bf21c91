"""What an experiment can name: its source, and the modifiers that the user adds to it."""
