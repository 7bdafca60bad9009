"""The public functions, and the report that users hold."""
