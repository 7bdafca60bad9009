"""Is the score good?"""
