"""The People page: enrolment, and the care of those who are enrolled."""
