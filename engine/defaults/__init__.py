"""Rebuilding the shipped models from the databases."""
