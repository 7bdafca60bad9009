"""Measurements of data that does not fit in memory: summarise each partition, merge, and finish."""
