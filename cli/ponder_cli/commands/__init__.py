"""The work of each command, which `main` imports when the command runs."""
