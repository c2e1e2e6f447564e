"""The Evaluate page: run protocols or open scores, and compare systems."""
