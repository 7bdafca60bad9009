"""heldout"""
