"""What stays the same of a question, whatever its case, word order and inflections."""

import hashlib

from ponder.text import STOP_WORDS, stems, terms, words
from ponder.v1.runs_pb2 import RUN_STATUS_COMPLETED, Run

# Stop words to an index, but "who founded it" and "when was it founded" are different searches.
_QUESTION_WORDS = {word for word in STOP_WORDS if word.startswith("wh")} | {"how"}
# These find the same passages, but have different answers.
_TIME_WORDS = {"before", "during", "after", "until"}


def gist_of(text: str) -> set[str]:
    return {*(terms(text) or stems(text)), *_QUESTION_WORDS.intersection(words(text))}


def question_of(run: Run) -> str:
    return run.standalone_query or run.search.query


def question_key(run: Run) -> str | None:
    """The same for the runs that replied to one question. Empty for a search."""
    if run.status != RUN_STATUS_COMPLETED:
        return None
    if not run.HasField("answer"):
        return ""
    text = question_of(run)
    gist = (gist_of(text) - {"what"}) | _TIME_WORDS.intersection(words(text))
    return hashlib.blake2b((" ".join(sorted(gist)) or text).encode(), digest_size=8).hexdigest()
