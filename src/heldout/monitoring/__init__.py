"""`heldout monitor`: whether a score still holds on new rows, before their labels arrive. See docs/monitor.md."""
