"""Enrolled people, in one SQLite file."""
