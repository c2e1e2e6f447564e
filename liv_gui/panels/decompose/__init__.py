"""The Decompose page, whose views show how a model explains faces."""
