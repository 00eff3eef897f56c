"""Measures what a reading leaves unexplained. It is how a missing column or value is noticed."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, reduce
from operator import or_

from ponder.text.dictionary import dictionary
from ponder_retrieval.querying.clauses import Features
from ponder_retrieval.querying.cues import nounness
from ponder_retrieval.querying.fields import Field
from ponder_retrieval.querying.links import Links, Mention
from ponder_retrieval.querying.question import around, places

_BEFORE_A_VALUE = frozenset({"in", "from", "for", "at", "by", "to", "of", "on", "with"})
_LIKE_ITS_VALUES = 0.42
_CUES_IN_NAMES = ("not", "unable", "mean", "difference", "sum", "high", "low", "each")


class Leftovers:
    def __init__(self, links: Links) -> None:
        self._links, self._question = links, links.question
        self._is_name = [
            word.isalpha() and word not in dictionary() for word in links.question.words
        ]
        found = (each for own in links.values.values() for each in own)
        self._partly = reduce(or_, (each.mask for each in found if each.how == "part"), 0)
        self._partly &= ~reduce(or_, links.wholly_valued, 0)
        self.of = cache(self._of)

    def _of(self, fields: tuple[Field, ...], used: int) -> Features:
        links, question = self._links, self._question
        mentions = self._mentions_of(fields)
        spelt = reduce(or_, (mention.spelt for mention in mentions), 0)
        left: defaultdict[str, float] = defaultdict(float)
        count = question.content.bit_count()
        for at in places(question.content & ~used):
            own = max((m.strengths[at] for m in mentions), default=0)
            titled = links.titled >> at & 1
            unexplained = 1 - max(own, links.about[at], titled)
            unknown = min(unexplained, 1 - links.columned[at], 1 - links.valued[at])
            is_head, noun = question.head >> at & 1, nounness(question.words[at])
            for name, value in {
                "words used": 0.3 * own,
                "value left": max(0, links.valued[at] - max(own, 0.6 * titled)),
                "column left": max(0, links.columned[at] - 1 + unexplained),
                "column left surely": links.columned[at] == 1 and unexplained > 0,
                "unexplained share": unexplained / count,
                "unexplained head": unexplained * is_head,
                "unknown": 0.5 * unknown,
                "unknown head": unknown * is_head,
                "unknown noun": unknown * noun,
                "unexplained noun": unexplained * noun,
                "unexplained head noun": unexplained * noun * is_head,
                "unknown verb": unknown * (not noun),
                "unknown name": unknown * self._is_name[at],
                "unknown value": unexplained * (question.words[at - 1] in _BEFORE_A_VALUE),
                "unknown by a value": unexplained * (around(used, 1) >> at & 1),
                "unknown by a column": unexplained * ((spelt & ~used) >> at + 1 & 1),
                "unknown by a part": unexplained * (around(used & self._partly, 1) >> at & 1),
                "misfit": 2 * links.misfits.get(at, (0,))[0] * unexplained,
            }.items():
                left[name] += value
            left["least explained"] = max(left["least explained"], unexplained)
            left["least explained noun"] = max(left["least explained noun"], unexplained * noun)
        left["words used"] += 0.3 * (question.content & used).bit_count()
        left["stray"] = self._strays(mentions, used, spelt).bit_count()
        self._add_figures_and_cues(left, used, ~(used | spelt))
        return {name: min(value, 3) for name, value in left.items() if value}

    def strays(self, fields: Sequence[Field], used: int) -> int:
        mentions = self._mentions_of(fields)
        return self._strays(mentions, used, reduce(or_, (m.spelt for m in mentions), 0))

    def _mentions_of(self, fields: Sequence[Field]) -> list[Mention]:
        reached = [*fields, *(each for f in fields for each in (f.via, f.part_of) if each)]
        return [self._links.mentions[field] for field in reached]

    def _strays(self, mentions: Sequence[Mention], used: int, spelt: int) -> int:
        """The words that stand where a value would, and that the table has nowhere."""
        links, question, found = self._links, self._question, 0
        for at in places(
            question.content & ~(used | spelt | links.titled | question.cued(*question.cues))
        ):
            word = question.words[at]
            explained = max((m.strengths[at] for m in mentions), default=0)
            known = max(
                explained + 0.2, links.about[at], links.valued[at] + 0.2, links.columned[at] - 0.2
            )
            is_last = not (question.content & ~used) >> at + 1 & 1
            follows = (
                at > 0 and question.words[at - 1] in _BEFORE_A_VALUE - {"to", "of"} and is_last
            )
            misfits = links.misfits.get(at, (0,))[0] > _LIKE_ITS_VALUES
            if (
                known < 0.55
                and word.isalpha()
                and (self._is_name[at] or misfits or (follows and not word.endswith("ing")))
            ):
                found |= 1 << at
        return found

    def _add_figures_and_cues(self, left: defaultdict[str, float], used: int, free: int) -> None:
        question, titled = self._question, self._links.titled
        for amount in (each for each in question.amounts if each.mask & free == each.mask):
            kind = "spelt left" if amount.is_spelt else "amount left"
            left["amount in title" if amount.mask & titled else kind] += 1
        left["period left"] = any(mask & free & ~titled for mask, _ in question.periods)
        for cue in _CUES_IN_NAMES:
            if question.cued(cue) & ~used:
                left[f"{cue} is a column's"] = not question.cued(cue) & free
