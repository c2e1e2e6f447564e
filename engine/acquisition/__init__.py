"""Acquisition: finding the faces in files and folders, with the reason for each failure to acquire."""
