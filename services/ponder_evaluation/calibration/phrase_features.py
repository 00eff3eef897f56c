"""The signals in a phrase itself, and in the words around it, whichever reader found it."""

import math
from itertools import islice

from ponder.conventions.scores import coverage
from ponder.text import sentences, terms
from ponder.v1 import plan_pb2 as pb
from ponder_evaluation.calibration.model import Features
from ponder_evaluation.candidates import Candidate
from ponder_evaluation.compute import amounts_in, dates_in
from ponder_evaluation.evidence import Evidence

_VALUED = (pb.ANSWER_TYPE_NUMBER, pb.ANSWER_TYPE_DATE)


def fits(text: str, wants: pb.AnswerType.ValueType) -> bool:
    """Whether it has a value of the type, for the types that have values."""
    return wants not in _VALUED or any(amounts_in(text)) or bool(dates_in(text))


def form_of(phrase: str, own: Candidate, evidence: Evidence) -> Features:
    step, typed = own.step, own.step.wants in _VALUED
    is_value = any(map(str.isdigit, phrase)) and len(phrase.split()) <= 4
    return {
        "typed_value": float(typed and fits(phrase, step.wants)),
        "typed_without_value": float(typed and not fits(phrase, step.wants)),
        "name": float(step.wants == pb.ANSWER_TYPE_NAME and not phrase.islower() and not is_value),
        "value_for_name": float(step.wants == pb.ANSWER_TYPE_NAME and is_value),
        "untyped": float(not step.wants),
        "unasked": float(not step.text.endswith("?")),
        "value": float(is_value),
        "length": min(len(phrase.split()), 12) / 12,
        "echo": coverage(terms(phrase), set(terms(step.text)), {}),
        "linked": float(evidence.needs_phrase(step)),
        "involved": float(evidence.plan.complexity > len(evidence.sub_queries)),
        "covered": evidence.covered(
            step.text, *[m.passage_id for m in evidence.matches[step.id][:1]]
        ),
        "competing": _competing(phrase, own.unit.body),
        "competing_beside": _competing(phrase, own.unit.section.text),
        **_setting_of(phrase, own, evidence),
    }


def _competing(phrase: str, text: str) -> float:
    """By how many other amounts of its kind the text has. Readers pick among those poorly."""
    # A reader may leave out the unit, which is then the next word.
    with_next = f"{phrase} {''.join(text.partition(phrase)[2].split()[:1])}"
    said = set(islice(amounts_in(with_next), len(list(amounts_in(phrase)))))
    if not (kinds := {amount.unit for amount in said}):
        return 0.0
    return math.log1p(sum(other.unit in kinds for other in set(amounts_in(text)) - said))


def _setting_of(phrase: str, own: Candidate, evidence: Evidence) -> Features:
    """A phrase is likelier right where its own sentence says what the question does."""
    body, asked, headed = own.unit.body, terms(own.step.text), terms(own.unit.heading)
    covered = {
        sentence: coverage(asked, {*headed, *terms(sentence)}, evidence.rarity)
        for sentence in (body[start:end] for start, end in sentences(body))
    }
    held = max((share for sentence, share in covered.items() if phrase in sentence), default=0)
    return {"in_sentence": held, "elsewhere": max(covered.values(), default=0) - held}
