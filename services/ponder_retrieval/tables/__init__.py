"""Keeps tables as typed columns, and finds them again. `querying` puts questions to them."""
