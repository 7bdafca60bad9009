"""`heldout trace`: leaks in the code that made a score. It reads the log of `tracing/` once the script has ended."""
