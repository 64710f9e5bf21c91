"""The manual, which installs with the app so that Help needs no network."""
