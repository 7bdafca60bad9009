"""Which rows are the same thing."""
