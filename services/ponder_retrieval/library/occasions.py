"""What the library holds by day and by speaker, of all that a caller may read."""

from collections import Counter
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import NamedTuple

from ponder.conventions.readers import admits
from ponder.conventions.speakers import MOST_NAME_WORDS
from ponder.v1.search_pb2 import Filter
from ponder_retrieval.catalogue.occasions import Day, Wanted
from ponder_retrieval.catalogue.transaction import key_of
from ponder_retrieval.library import filters
from ponder_retrieval.library.shelf import Shelf


class Dated(NamedTuple):
    # As this caller is shown it.
    document_id: str
    collection: str
    title: str
    date: str
    is_meeting: bool


async def newest(
    shelf: Shelf,
    conditions: Filter,
    limit: int,
    *,
    only_meetings: bool = False,
    after: str = "",
    before: str = "",
) -> list[Dated]:
    """One for each date of each document. Within a day, the last id comes first."""
    found: list[Dated] = []
    for wanted in await _wanted(shelf, conditions):
        last = min(filter(None, [before, wanted.before]), default="")
        narrowed = replace(wanted, after=max(after, wanted.after), before=last)
        found += await _newest_in(shelf, replace(narrowed, only_meetings=only_meetings), limit)
    return sorted(found, key=lambda each: each.date, reverse=True)[:limit]


async def speakers_called(shelf: Shelf, conditions: Filter, words: Sequence[str]) -> list[str]:
    """Those whom a word names, or a few in a row. Whoever speaks most often comes first."""
    names = {
        " ".join(words[start : start + length])
        for start in range(len(words))
        for length in range(1, MOST_NAME_WORDS + 1)
    }
    held, tags = shelf.library.catalogue.occasions(shelf.organisation), filters.speaker_tags(names)
    counts: Counter[str] = Counter()
    for wanted in await _wanted(shelf, conditions):
        for speaker, readers, count in await held.speakers(wanted, tags):
            if admits(readers, shelf.call):
                counts[speaker] += count
    return sorted(counts, key=lambda speaker: (-counts[speaker], speaker))


async def _wanted(shelf: Shelf, conditions: Filter) -> list[Wanted]:
    groups, every = filters.occasion_groups(conditions), []
    for collection in shelf.collections_for(conditions):
        ids = None
        if conditions.HasField("document_ids"):
            ids = [each.id for each in await shelf.named_by(conditions, [collection])]
        every.append(Wanted(collection, conditions.after, conditions.before, False, ids, groups))
    return every


async def _newest_in(shelf: Shelf, wanted: Wanted, limit: int) -> list[Dated]:
    catalogue, collection = shelf.library.catalogue, wanted.collection
    days: list[Day] = []
    held = catalogue.occasions(shelf.organisation)
    async with aclosing(held.newest_first(wanted, max(limit, 1))) as every:
        async for each in every:
            days += [each] * admits(each.readers, shelf.call)
            if len(days) >= limit:
                break
    found = await catalogue.by_id(shelf.organisation, collection, [each.key for each in days])
    # One may have been replaced meanwhile.
    documents = {key_of(name): e for name, e in found.items() if shelf.may_read(collection, e)}
    return [
        Dated(shelf.id_of(own), collection, own.document.title, each.day, each.is_meeting)
        for each in days
        if (own := documents.get(each.key))
    ]
