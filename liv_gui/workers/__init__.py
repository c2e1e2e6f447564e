"""Threads and child processes that keep work off the GUI thread."""
