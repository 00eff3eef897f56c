"""Filters as tags: a passage carries one for each thing that it can be filtered by."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct

from ponder.conventions.filters import amount_of, bounds_of, check_filter
from ponder.conventions.meetings import is_of_meeting
from ponder.conventions.readers import Readers
from ponder.conventions.speakers import keys_for, keys_of, speakers_of
from ponder.v1.documents_pb2 import Document, Passage
from ponder.v1.search_pb2 import Filter
from ponder_retrieval.catalogue.records import Occasion
from ponder_retrieval.index import Clearance, Scope
from ponder_retrieval.library.ranges import blocks_of, blocks_within


def tags_of(passage: Passage, readers: Readers) -> list[str]:
    tags = [
        _tag("collection", passage.collection),
        _tag("document", passage.document_id),
        *_shared_tags(passage),
        *(tag for tag, _ in _tagged_speakers([passage])),
    ]
    if passage.date:
        tags += _amount_tags(None, date.fromisoformat(passage.date))
    if readers is not None:
        tags += [_tag("restricted", True), *(_tag("reader", name) for name in readers)]
    return list(dict.fromkeys(tags))


def occasions_of(passages: Sequence[Passage]) -> list[Occasion]:
    """Of one document's. What has neither a date nor a speaker makes none."""
    by_day: defaultdict[str, list[Passage]] = defaultdict(list)
    for passage in passages:
        by_day[passage.date].append(passage)
    occasions = []
    for day, own in by_day.items():
        if (speakers := _tagged_speakers(own)) or day:
            is_meeting = bool(speakers) or any(map(is_of_meeting, own))
            shared = [(tag, None) for tag in _shared_tags(own[0])]
            occasions.append(Occasion(day, is_meeting, [*shared, *speakers]))
    return occasions


def lets_through(tag_groups: Iterable[Sequence[str]], document: Document, held_id: str) -> bool:
    """As an index would let the document's passages."""
    passage = Passage(
        collection=document.collection,
        document_id=held_id,
        source_type=document.source_type,
        recording_id=document.recording_id or None,
        metadata=document.metadata,
        date=document.date or None,
    )
    return not any(map(set(tags_of(passage, None)).isdisjoint, tag_groups))


def clearance_of(principals: Iterable[str], closed_collections: Iterable[str]) -> Clearance:
    return Clearance(
        closed=tuple(_tag("collection", name) for name in sorted(closed_collections)),
        lock=_tag("restricted", True),
        keys=tuple(_tag("reader", name) for name in sorted(principals)),
    )


def tag_groups_of(conditions: Filter, collections: Sequence[str]) -> list[list[str]]:
    """For all of a filter but its document ids, which only the catalogue can make out."""
    groups = [[_tag("collection", name) for name in collections], *occasion_groups(conditions)]
    edges = {"gte": conditions.after, "lte": conditions.before}
    if bounds := {name: date.fromisoformat(day) for name, day in edges.items() if day}:
        groups.append(_range_tags(None, bounds))
    return groups


def occasion_groups(conditions: Filter) -> list[list[str]]:
    """For what the catalogue keeps as tags too. Raises InvalidInput."""
    check_filter(conditions)
    groups = []
    if conditions.HasField("recording_ids"):
        groups.append([_tag("recording", value) for value in conditions.recording_ids.values])
    if conditions.source_type:
        groups.append([_tag("type", conditions.source_type)])
    if conditions.HasField("speakers"):
        groups.append(speaker_tags(conditions.speakers.values))
    for key, value in MessageToDict(conditions.metadata).items():
        ranges = filter(None, map(bounds_of, _items(value)))
        within = [tag for bounds in ranges for tag in _range_tags(key, bounds)]
        groups.append([*_metadata_tags(key, value), *within])
    return groups


def speaker_tags(names: Iterable[str]) -> list[str]:
    return sorted({_tag("speaker", key) for name in names for key in keys_for(name)})


def document_tags(document_ids: Iterable[str]) -> list[str]:
    return [_tag("document", document_id) for document_id in document_ids]


def at_place(scope: Scope, place: Mapping[str, str]) -> Scope:
    """People write a reference's words in any case, and its numbers with any leading zeros."""
    groups = [
        list(
            _metadata_tags(key, [part, part.lstrip("0"), part.lower(), part.title(), part.upper()])
        )
        for key, part in place.items()
    ]
    return replace(scope, tag_groups=[*scope.tag_groups, *groups])


def _shared_tags(passage: Passage) -> list[str]:
    """Those that all of its document's passages have."""
    tags = [_tag("type", passage.source_type)]
    if passage.HasField("recording_id"):
        tags.append(_tag("recording", passage.recording_id))
    return [*tags, *_all_metadata_tags(passage.metadata.SerializeToString(deterministic=True))]


@lru_cache(maxsize=16)
def _all_metadata_tags(stored: bytes) -> tuple[str, ...]:
    """A document's passages come one after another, and each has its metadata."""
    tags: list[str] = []
    for key, value in MessageToDict(Struct.FromString(stored)).items():
        tags += _metadata_tags(key, value)
        for amount in map(amount_of, _items(value)):
            tags += [] if amount is None else _amount_tags(key, amount)
    return tuple(tags)


def _tagged_speakers(passages: Iterable[Passage]) -> list[tuple[str, str]]:
    speakers = dict.fromkeys(name for passage in passages for name in speakers_of(passage))
    return [(_tag("speaker", key), name) for name in speakers for key in sorted(keys_of(name))]


@lru_cache(maxsize=1024)
def _amount_tags(key: str | None, amount: float | date) -> tuple[str, ...]:
    """The key is one of its metadata, or None for its own date."""
    return tuple(_tag("within", [key, *block]) for block in blocks_of(amount))


def _range_tags(key: str | None, bounds: Mapping[str, float | date]) -> list[str]:
    return [_tag("within", [key, *block]) for block in blocks_within(bounds)]


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _metadata_tags(key: str, value: Any) -> Iterator[str]:
    """A list stands for any of its items, and 2024 matches "2024", as a flag would spell it."""
    for item in _items(value):
        whole = int(item) if isinstance(item, float) and item.is_integer() else item
        spelled = whole if isinstance(whole, str) else json.dumps(whole, sort_keys=True)
        yield _tag("metadata", [key, spelled])


def _tag(kind: str, value: object) -> str:
    """Hashed, so that users' text of any length and alphabet is one plain token."""
    return hashlib.blake2b(json.dumps([kind, value]).encode(), digest_size=10).hexdigest()
