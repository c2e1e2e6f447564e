"""Training and calibration of systems, both on a user's database and for the shipped models."""
