"""Is the test honest?"""
