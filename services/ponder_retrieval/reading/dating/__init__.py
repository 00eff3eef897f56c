"""The dates of documents, and of their parts."""

from ponder_retrieval.reading.dating.choosing import (
    add_dates,
    give_date,
    lend_date,
    message_of,
    take_given_date,
)

__all__ = ["add_dates", "give_date", "lend_date", "message_of", "take_given_date"]
