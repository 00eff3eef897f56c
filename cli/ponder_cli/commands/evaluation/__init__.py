"""`ponder eval`: scoring the modes side by side on a labelled set."""
