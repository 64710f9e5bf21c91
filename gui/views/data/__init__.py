"""The Data tab, which shows the data and every guess about it."""
