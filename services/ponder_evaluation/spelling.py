"""Words that no document has, and the documents' own spelling of them."""

import difflib
from collections.abc import Iterable, Mapping

from ponder.conventions.scores import UNSEEN
from ponder.text import WORD, fold, stem, with_heading, words
from ponder.v1.documents_pb2 import Passage
from ponder.v1.evidence_pb2 import Dossier
from ponder.v1.plan_pb2 import STRATEGY_REWRITE, Plan

_LIKENESS = 0.82


def spellings(
    missing: Iterable[str], passages: Iterable[Passage], rarity: Mapping[str, float]
) -> dict[str, str]:
    unseen = _unseen(missing, rarity)
    used = (word for passage in passages for word in words(with_heading(passage)))
    return _closest(unseen, used) if unseen else {}


def as_respelled(dossier: Dossier) -> tuple[str, Plan]:
    """The question and the plan, with each respelling that has been searched for taken as meant."""
    meant: dict[str, str] = {}
    texts = {sub_query.id: sub_query.text for sub_query in dossier.plan.sub_queries}
    for probe in (search.probe for search in dossier.searches):
        if probe.strategy == STRATEGY_REWRITE:
            tried = words(probe.text)
            dropped = set(words(texts.get(probe.sub_query_id, ""))) - set(tried)
            meant |= _closest(_unseen(dropped, dossier.term_rarity), tried)
    if not meant:
        return dossier.question, dossier.plan
    plan = Plan()
    plan.CopyFrom(dossier.plan)
    for sub_query in plan.sub_queries:
        sub_query.text = _respelled(sub_query.text, meant)
    return _respelled(dossier.question, meant), plan


def _unseen(candidates: Iterable[str], rarity: Mapping[str, float]) -> list[str]:
    return [
        w for w in candidates if len(w) > 4 and w.isalpha() and rarity.get(stem(w), 0) >= UNSEEN
    ]


def _closest(unseen: list[str], known: Iterable[str]) -> dict[str, str]:
    options = sorted(set(known))
    close = {word: difflib.get_close_matches(word, options, 1, _LIKENESS) for word in unseen}
    return {word: found[0] for word, found in close.items() if found}


def _respelled(text: str, meant: Mapping[str, str]) -> str:
    def spelled(word: str) -> str:
        new = meant.get(fold(word))
        return word if new is None else new.capitalize() if word[0].isupper() else new

    return WORD.sub(lambda match: spelled(match[0]), text)
