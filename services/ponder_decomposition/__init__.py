"""Decides what to ask: intent, plan, filling in and replanning."""
