"""Decompositions, maps and other arrays that show how a system reached its result."""
