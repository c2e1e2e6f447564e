"""Training on a user's own data: from files to a model file with its card."""
