"""Runs the loop, writes the answer and keeps the record."""
