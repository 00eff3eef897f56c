"""Decides what this process hosts: everything, one service, or nothing if another already does."""
