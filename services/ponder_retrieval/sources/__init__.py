"""Keeps collections in step with folders, repositories, websites and storage.

A `connector` lists what a source holds and fetches one file. A sync compares that with what the
catalogue knows, and gives the difference to the ordinary ingestion. The `keeper` says when.
"""
