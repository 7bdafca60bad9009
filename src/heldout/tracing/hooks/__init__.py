"""What stands in for the libraries' functions while a script is watched, and writes its log."""
