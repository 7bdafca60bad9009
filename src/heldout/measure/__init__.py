"""One module a measurement. Numbers, no opinions."""
