"""Did it learn the right things?"""
