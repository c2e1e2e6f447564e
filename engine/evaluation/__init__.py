"""Error measures, significance and protocol runs."""
