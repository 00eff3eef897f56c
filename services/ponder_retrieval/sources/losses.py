"""Decides which of the files that a listing lacks are really gone."""

from collections.abc import Collection, Container, Iterable
from dataclasses import dataclass, field

from ponder.client.files import UNWANTED
from ponder.folders.rules import EXCLUDED
from ponder_retrieval.sources.connector import Known, Listing, folders_above


@dataclass
class Absences:
    """Of the files that have documents, those that are not in the listing."""

    # Someone has asked for them to be left out, so they go whatever else is in doubt.
    unwanted: set[str] = field(default_factory=set)
    # They are, or are in, something that could not be read.
    unseen: set[str] = field(default_factory=set)
    missing: set[str] = field(default_factory=set)


def absences(known: Known, listing: Listing) -> Absences:
    found, listed = Absences(), {item.path for item in listing.items}
    unwanted = {path for path, why in listing.skipped.items() if why in (EXCLUDED, *UNWANTED)}
    for path, file in known.items():
        if file.fingerprint and path not in listed:
            if _is_in(path, unwanted):
                found.unwanted.add(path)
            else:
                (found.unseen if _is_in(path, listing.problems) else found.missing).add(path)
    return found


def why_partial(listing: Listing, unseen: Iterable[str]) -> str:
    """A folder that has never given anything, such as lost+found, leaves nothing in doubt."""
    unread = {above for path in unseen for above in folders_above(path)} & listing.problems.keys()
    return listing.cut_short or (f"{min(unread)} could not be read." if unread else "")


def why_emptied(known: Known, listing: Listing, missing: Collection[str]) -> str:
    """A drive that is not mounted, or a page that asks to sign in, looks like a deletion."""
    had = sum(bool(file.fingerprint) for file in known.values())
    if 2 * len(missing) > had:
        share = "All" if len(missing) == had else f"{len(missing):,}"
        many = f"{share} of its {had:,} files seem to be gone."
        return many if had > 1 else "The one file that it had seems to be gone."
    for folder in listing.hollow:
        if sum(path.startswith(folder) for path in missing) > 1:
            return f"{folder} is suddenly empty, as if a drive were not mounted there."
    return ""


def _is_in(path: str, places: Container[str]) -> bool:
    return any(place in places for place in (path, *folders_above(path)))
