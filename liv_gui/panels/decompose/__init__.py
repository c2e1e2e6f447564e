"""The Decompose page: a host of views that open up a model."""
