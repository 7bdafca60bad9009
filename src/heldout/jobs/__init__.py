"""The order of stages, and where work runs."""
