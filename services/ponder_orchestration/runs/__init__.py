"""The life and the record of each run."""
