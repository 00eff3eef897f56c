"""Reads the shape of a question's English."""
