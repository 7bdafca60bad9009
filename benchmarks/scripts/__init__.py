"""Training scripts that leak, their sound twins, and what `heldout trace` says of each."""
