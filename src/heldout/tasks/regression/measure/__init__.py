"""Measurements that only a number target has."""
