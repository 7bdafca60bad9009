"""Did it learn the right things? Importance, effects, collinearity and drift."""
