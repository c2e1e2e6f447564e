"""Pictures, video, databases, score files and model files."""
