"""One module for each view. `registry.py`, one folder up, lists them."""
