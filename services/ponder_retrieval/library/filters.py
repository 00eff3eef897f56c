"""Filters as tags: a passage carries one for each thing that it can be filtered by."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from google.protobuf.json_format import MessageToDict

from ponder.conventions.readers import Readers
from ponder.v1.documents_pb2 import Document, Passage
from ponder.v1.search_pb2 import Filter
from ponder_retrieval.index import Clearance, Scope


def tags_of(passage: Passage, readers: Readers) -> list[str]:
    tags = [
        _tag("collection", passage.collection),
        _tag("document", passage.document_id),
        _tag("type", passage.source_type),
    ]
    if passage.HasField("recording_id"):
        tags.append(_tag("recording", passage.recording_id))
    for key, value in MessageToDict(passage.metadata).items():
        tags += _metadata_tags(key, value)
    if readers is not None:
        tags += [_tag("restricted", True), *(_tag("reader", name) for name in readers)]
    return tags


def lets_through(tag_groups: Iterable[Sequence[str]], document: Document, held_id: str) -> bool:
    """As an index would let the document's passages."""
    passage = Passage(
        collection=document.collection,
        document_id=held_id,
        source_type=document.source_type,
        recording_id=document.recording_id or None,
        metadata=document.metadata,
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
    groups = [[_tag("collection", name) for name in collections]]
    if conditions.HasField("recording_ids"):
        groups.append([_tag("recording", value) for value in conditions.recording_ids.values])
    if conditions.source_type:
        groups.append([_tag("type", conditions.source_type)])
    for key, value in MessageToDict(conditions.metadata).items():
        groups.append(list(_metadata_tags(key, value)))
    return groups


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


def _metadata_tags(key: str, value: Any) -> Iterator[str]:
    """A list stands for any of its items, and 2024 matches "2024", as a flag would spell it."""
    for item in value if isinstance(value, list) else [value]:
        whole = int(item) if isinstance(item, float) and item.is_integer() else item
        spelled = whole if isinstance(whole, str) else json.dumps(whole, sort_keys=True)
        yield _tag("metadata", [key, spelled])


def _tag(kind: str, value: object) -> str:
    """Hashed, so that users' text of any length and alphabet is one plain token."""
    return hashlib.blake2b(json.dumps([kind, value]).encode(), digest_size=10).hexdigest()
