"""Plots and tables of an evaluation, described once for the page, the commands and the exports. No Qt."""
