"""Reading and writing score files."""
