"""One file a rule, and the verdict."""
