"""Verification, identification, grouping and evidence over time."""
