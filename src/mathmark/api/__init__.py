"""What Python programs call. Objects in memory become names here, and the rest is as on the command line."""
