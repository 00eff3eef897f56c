"""Filters as tags: a passage carries one for each thing that it can be filtered by."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from google.protobuf.json_format import MessageToDict

from ponder.v1.documents_pb2 import Passage
from ponder.v1.search_pb2 import Filter
from ponder_retrieval.index import Scope


def tags_of(passage: Passage) -> list[str]:
    tags = [
        _tag("collection", passage.collection),
        _tag("document", passage.document_id),
        _tag("type", passage.source_type),
    ]
    if passage.HasField("recording_id"):
        tags.append(_tag("recording", passage.recording_id))
    for key, value in MessageToDict(passage.metadata).items():
        tags += _metadata_tags(key, value)
    return tags


def scope_of(organisation: str, conditions: Filter, collections: Sequence[str]) -> Scope:
    groups = [[_tag("collection", name) for name in collections]]
    if conditions.HasField("document_ids"):
        groups.append([_tag("document", value) for value in conditions.document_ids.values])
    if conditions.HasField("recording_ids"):
        groups.append([_tag("recording", value) for value in conditions.recording_ids.values])
    if conditions.source_type:
        groups.append([_tag("type", conditions.source_type)])
    for key, value in MessageToDict(conditions.metadata).items():
        groups.append(list(_metadata_tags(key, value)))
    return Scope(organisation, groups, collections)


def among_documents(scope: Scope, document_ids: Sequence[str]) -> Scope:
    group = [_tag("document", document_id) for document_id in document_ids]
    return replace(scope, tag_groups=[*scope.tag_groups, group])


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
