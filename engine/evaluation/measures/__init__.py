"""Error measures, curves and significance tests, as pure functions of scores."""
