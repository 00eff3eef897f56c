"""Judges by asking a language model, with the local judge as its floor."""
