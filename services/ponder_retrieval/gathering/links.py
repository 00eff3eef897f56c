"""Finds the passages that a text leads to: by what it names, what names it, and shared names."""

import asyncio
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ponder.text import STOP_WORDS, WORD, contains, fold, names, stem, stems, terms, with_heading
from ponder.v1.documents_pb2 import Passage
from ponder.v1.evidence_pb2 import LINK_KIND_ABOUT, LINK_KIND_BACK, LINK_KIND_SHARED, Link
from ponder_retrieval.index import Scope
from ponder_retrieval.library.shelf import Shelf
from ponder_retrieval.library.subjects import Mention, mentions_in, subjects_of

_PER_SUBJECT = 4
_PER_QUERY = 16
_MAX_NAMES = 40
_RARE_TERM = 0.72
# A name can be shared by chance. An identifier stands for one thing, wherever it is.
_IDENTIFIER = re.compile(r"[^\W\d_]\w*_\w+|[A-Z]{2,}-\d{2,}")


@dataclass(frozen=True)
class Named:
    passage: Passage
    mention: Mention
    strength: float


async def named_in(shelf: Shelf, scope: Scope, text: str, wanted: list[str]) -> list[Named]:
    """The passages about something that `text` names, preferring those with the wanted terms."""
    mentions = mentions_in(text)
    found = await shelf.index.about(scope, list(mentions), wanted, _PER_SUBJECT)
    ids = [passage_id for passage_ids in found.values() for passage_id in passage_ids]
    passages, rarity = await asyncio.gather(
        shelf.passages(ids),
        shelf.rarity(stems(" ".join(found))),
    )

    best: dict[str, Named] = {}
    for key, passage_ids in found.items():
        mention = mentions[key]
        strength = mention.certainty * specificity(stems(key), rarity)
        if any(_lies_within(mention, mentions[other]) for other in found):
            strength *= 0.4
        for passage in (passages[p] for p in passage_ids if p in passages):
            named = Named(passage, mention, strength * subjects_of(passage).get(key, 0.0))
            if passage.id not in best or best[passage.id].strength < named.strength:
                best[passage.id] = named
    return sorted(best.values(), key=lambda named: -named.strength)


async def links_from(
    shelf: Shelf, scope: Scope, anchor: Passage, question: str, wanted: list[str]
) -> list[tuple[Passage, Link]]:
    """Each passage that the anchor leads to, with its strongest link. `wanted` is what is open."""
    text = anchor.text
    asked = set(stems(question))
    rarity, about = await asyncio.gather(
        shelf.rarity([*terms(with_heading(anchor)), *asked]),
        named_in(shelf, scope, text, wanted),
    )
    own_keys = subjects_of(anchor)
    cues = set(terms(question)) - set(stems(" ".join(own_keys)))
    found: dict[str, tuple[Passage, Link]] = {}

    def offer(passage: Passage, link: Link) -> None:
        held = found.get(passage.id)
        if passage.id != anchor.id and (held is None or weight_of(link) > weight_of(held[1])):
            found[passage.id] = (passage, link)

    for named in about:
        start, end = named.mention.start, named.mention.end
        # Following the anchor's own name finds its namesakes, not the next step.
        namesake = not own_keys.keys().isdisjoint(subjects_of(named.passage))
        link = Link(kind=LINK_KIND_ABOUT, name=text[start:end], strength=named.strength)
        if namesake:
            link.kind, link.strength = LINK_KIND_SHARED, link.strength / 2
        link.context = _context(text, start, end, cues, rarity)
        offer(named.passage, link)

    back = [
        Link(
            kind=LINK_KIND_BACK,
            name=_as_written(key, anchor),
            strength=weight * specificity(stems(key), rarity),
        )
        for key, weight in own_keys.items()
        if len(key.partition(" ")[0]) > 1
    ]
    shared = [
        Link(
            kind=LINK_KIND_ABOUT if _IDENTIFIER.fullmatch(text[start:end]) else LINK_KIND_SHARED,
            name=text[start:end],
            strength=specificity(stems(text[start:end]), rarity),
            context=_context(text, start, end, cues, rarity),
        )
        for start, end in [*names(text)[:_MAX_NAMES], *_rare_words(text, rarity)]
        if not asked.issuperset(stems(text[start:end]))
    ]
    # Few passages name the anchor's subject, so those count even with none of the wanted terms.
    naming, sharing = await asyncio.gather(
        _holding(shelf, scope, back, [*wanted, *terms(" ".join(own_keys))]),
        _holding(shelf, scope, shared, wanted),
    )
    for passage, link in (*naming, *sharing):
        offer(passage, link)
    return list(found.values())


async def _holding(
    shelf: Shelf, scope: Scope, links: list[Link], sought: list[str]
) -> list[tuple[Passage, Link]]:
    """The best passages for the sought terms that have a link's name, each with those links."""
    if not links:
        return []
    phrases = [stems(link.name) for link in links]
    hits = await shelf.index.matching(scope, sought, _PER_QUERY, phrases)
    passages = await shelf.passages([key for key, _ in hits])
    return [
        (passage, link)
        for passage in passages.values()
        for held in [stems(with_heading(passage))]
        for phrase, link in zip(phrases, links, strict=True)
        if contains(held, phrase)
    ]


def weight_of(link: Link) -> float:
    by_kind = {LINK_KIND_ABOUT: 2.0, LINK_KIND_BACK: 1.2, LINK_KIND_SHARED: 0.9}
    return by_kind.get(link.kind, 0) * link.strength * (1 + link.context / 4)


def specificity(name: Iterable[str], rarity: Mapping[str, float]) -> float:
    """One rare word, or a few common ones together, are unlikely to meet by chance."""
    total = sum(rarity.get(term, 0.3) for term in name if term not in STOP_WORDS)
    return 1 - math.exp(-2.5 * total**2)


def _as_written(key: str, passage: Passage) -> str:
    written = re.search(r"\W+".join(map(re.escape, key.split())), with_heading(passage), re.I)
    return written[0] if written else key


def _lies_within(inner: Mention, outer: Mention) -> bool:
    longer = outer.end - outer.start > inner.end - inner.start
    return longer and outer.start <= inner.start and inner.end <= outer.end


def _rare_words(text: str, rarity: Mapping[str, float]) -> list[tuple[int, int]]:
    """Jargon links passages as names do, where nothing is capitalised."""
    return [
        word.span()
        for word in WORD.finditer(text)
        if word[0].islower() and rarity.get(stem(fold(word[0])), 0) >= _RARE_TERM
    ][:_MAX_NAMES]


def _context(text: str, start: int, end: int, cues: set[str], rarity: Mapping[str, float]) -> float:
    """High for "directed by NAME" when the question says "director"."""
    roots = {cue[:5]: rarity.get(cue, 0.3) for cue in cues}
    nearness: dict[str, float] = {}
    before, after = stems(text[max(0, start - 120) : start])[::-1], stems(text[end : end + 120])
    for side, reach in ((before, 6), (after, 3)):
        for distance, term in enumerate(side):
            if term[:5] in roots:
                nearness[term[:5]] = max(nearness.get(term[:5], 0), math.exp(-distance / reach))
    return 1 - math.exp(-3 * sum(roots[root] * near for root, near in nearness.items()))
