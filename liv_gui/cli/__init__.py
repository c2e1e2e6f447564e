"""The commands. They load Qt only to open the window."""
