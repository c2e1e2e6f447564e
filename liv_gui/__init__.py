"""LIV Studio's window and commands."""
