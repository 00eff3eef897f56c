"""Whether some words of a source bear out a sentence."""
