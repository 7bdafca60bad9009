"""Which texts are the same thing. Importing any module here imports Numba."""
