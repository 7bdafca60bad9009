"""Is the test honest? Twins, time, leaks, and how much they flatter the score."""
