"""Takes in what was sent, as jobs: reads it, skips what is known, and writes the rest."""
