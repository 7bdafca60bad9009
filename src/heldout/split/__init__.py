"""Splits, as row positions."""
