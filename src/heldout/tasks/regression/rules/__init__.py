"""Rules that only a number target has."""
