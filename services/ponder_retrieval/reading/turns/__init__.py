"""Who speaks in a transcript or in minutes, and when."""

from ponder_retrieval.reading.turns.finding import mark_turns

__all__ = ["mark_turns"]
