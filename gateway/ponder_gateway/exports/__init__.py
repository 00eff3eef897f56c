"""A run as a file to keep: `report` decides what it says, and a module per format how it looks."""
