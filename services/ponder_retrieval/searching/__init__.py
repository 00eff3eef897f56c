"""Finds and ranks passages for one text."""
