"""The audit of data larger than memory: summarise each partition, merge, and finish."""
