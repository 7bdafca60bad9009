"""The ways in which columns give the answer. `leaks.py`, one folder up, runs them in turn."""
