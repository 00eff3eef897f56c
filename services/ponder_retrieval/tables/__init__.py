"""Keeps tables as typed columns, and reads questions as queries over them."""
