"""This package holds the Data tab, which shows the data and every guess about it."""
