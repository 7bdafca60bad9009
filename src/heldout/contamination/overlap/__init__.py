"""Which of a benchmark's items are in the training text."""
