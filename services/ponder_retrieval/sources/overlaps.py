"""A folder that two sources of one collection both read would be in it twice."""

from collections.abc import Iterable
from pathlib import Path, PurePath

from ponder.errors import InvalidInput
from ponder.folders.rules import Rules
from ponder.v1 import sources_pb2 as pb
from ponder_retrieval.sources.addresses import root_of
from ponder_retrieval.sources.connector import folders_above
from ponder_retrieval.sources.reach import real


def check_apart(new: pb.Source, every: Iterable[pb.Source]) -> None:
    """Not for websites: only a crawl could tell which pages they share."""
    for other in every:
        is_alike = (other.collection, other.kind) == (new.collection, new.kind)
        if is_alike and other.id != new.id and new.kind != pb.SOURCE_KIND_WEBSITE:
            if _takes_in(other, new):
                advice = "is already part of"
            elif _takes_in(new, other):
                advice = "holds"
            else:
                continue
            raise InvalidInput(
                f"That folder {advice} the source {other.address}. Remove that source, exclude "
                "the inner folder from the outer, or choose another collection.",
                field="address",
            )


def _takes_in(outer: pb.Source, inner: pb.Source) -> bool:
    (tree, top), (its_tree, folder) = _top_of(outer), _top_of(inner)
    if tree != its_tree or not folder.is_relative_to(top):
        return False
    rules = Rules().excluding("/", outer.exclude)
    steps = "".join(f"{step}/" for step in folder.relative_to(top).parts)
    return not any(rules.why_skipped(f"/{each}", ()) for each in folders_above(f"{steps}a"))


def _top_of(source: pb.Source) -> tuple[str, PurePath]:
    """Which tree of folders it is in, and where."""
    if source.kind == pb.SOURCE_KIND_FOLDER:
        return "", real(Path(source.address))
    if source.kind == pb.SOURCE_KIND_GIT:
        return f"{source.address} {source.branch}", PurePath(source.folder)
    return source.endpoint, PurePath(root_of(source))
