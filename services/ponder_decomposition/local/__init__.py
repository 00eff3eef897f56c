"""Plans and replans by rules, with no language model."""
