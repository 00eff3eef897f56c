"""Turns that the caller told of. No run read them, so they are read here as one would have."""

import re
from collections.abc import MutableSequence

from ponder.conventions.questions import RECALLED_TURNS
from ponder.text import sentences, terms
from ponder.v1.conversations_pb2 import Turn
from ponder_decomposition.grammar.masking import NAME, Masked
from ponder_decomposition.understanding.follow_ups import stand_alone


def settle(turns: MutableSequence[Turn]) -> None:
    """Make each stand alone, and keep the last few, which then carry what the others were about."""
    for at, turn in enumerate(turns):
        if not turn.standalone_query:
            earlier = turns[max(0, at - RECALLED_TURNS) : at]
            turn.standalone_query = stand_alone(turn.query, earlier)
            turn.short_answer = turn.short_answer or _new_name(turn)
    del turns[:-RECALLED_TURNS]


def _new_name(turn: Turn) -> str:
    """What an answer's first sentence names that the question did not, the fullest name first."""
    opening = Masked(next((turn.answer[start:end] for start, end in sentences(turn.answer)), ""))
    asked = set(terms(turn.standalone_query))
    names = [opening.reveal(mark) for mark in re.findall(NAME, opening.text)]
    new = [name for name in names if set(terms(name)) - asked]
    # A lone word may have its capital only for opening the sentence.
    return next((name for name in new if " " in name), new[-1] if new else "")
