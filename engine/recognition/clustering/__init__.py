"""Clustering unlabelled faces by identity."""
