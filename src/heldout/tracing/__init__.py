"""All that runs inside the user's script. It imports no library before the script does, apart from NumPy."""
