"""Signing people in to the page through the identity provider. No gateway stores anything."""
