"""What differs between kinds of target."""
