"""Plans and replans by asking a language model."""
