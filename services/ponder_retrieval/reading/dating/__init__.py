"""The dates of documents, and of their parts.

Months are read in English, German, French, Spanish, Portuguese, Italian and Dutch, and as in
`2026年3月3日`. Nothing is guessed: `03/04/2026`, `March 2026`, `v2026.03.04` and `INV-20260304`
give no date.

In a changelog, a diary or running minutes, a section has the date of its heading, or of a line that
opens it. There `03/04/2026` is read if the other headings show which way round it is. A heading
that only mentions a day, such as "Next meeting: 10 March 2026", dates nothing.
"""

from ponder_retrieval.reading.dating.choosing import (
    add_dates,
    give_date,
    lend_date,
    message_of,
    take_given_date,
)

__all__ = ["add_dates", "give_date", "lend_date", "message_of", "take_given_date"]
