"""Cases with a known truth. The tests run a few seeds of each, and the benchmarks run many."""
