"""The `ponder` command."""
