"""`ponder eval`: scoring the modes side by side on a set in BEIR layout."""
