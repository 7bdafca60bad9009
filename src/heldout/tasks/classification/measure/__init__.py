"""Measurements that only a target of classes has."""
