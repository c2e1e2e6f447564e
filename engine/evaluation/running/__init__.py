"""Running protocols: from a database and systems to scores."""
