"""Benchmarks, corpora, results and harness logs."""
