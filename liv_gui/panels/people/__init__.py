"""The People page: enrolling people, and managing those who are enrolled."""
