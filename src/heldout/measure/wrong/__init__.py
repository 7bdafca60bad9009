"""Where is it wrong, and what does that cost? Slices, periods and money."""
