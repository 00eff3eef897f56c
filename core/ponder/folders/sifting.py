"""Applies the rules to folders that are known only by a list of what they hold."""

from collections import defaultdict

from ponder.folders.rules import IGNORE_FILES, Rules
from ponder.v1.http_pb2 import FolderListing, SiftedListing


def sift(listing: FolderListing) -> SiftedListing:
    """The folders at the top were picked by someone, and so are never skipped themselves."""
    held: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for path in listing.paths:
        folder = ""
        for name in path.split("/")[:-1]:
            folder = held[folder].setdefault(name, f"{folder}{name}/")
        if name := path.rpartition("/")[2]:
            held[folder][name] = path

    sifted, picked = SiftedListing(), {path for path in held[""].values() if path.endswith("/")}
    waiting = [(folder, Rules()) for folder in sorted(picked, reverse=True)]
    while waiting:
        folder, above = waiting.pop()
        if folder not in picked and (reason := above.why_left_unread(folder, held[folder])):
            sifted.skipped.add(path=folder, reason=reason)
            continue
        texts = {name: listing.ignore_files.get(folder + name, "") for name in IGNORE_FILES}
        rules = above.with_files(folder, texts)
        for path in held[folder].values():
            if reason := rules.why_skipped(path, held[folder]):
                sifted.skipped.add(path=path, reason=reason)
            elif path.endswith("/"):
                waiting.append((path, rules))
            elif rules.is_asked_for(path):
                sifted.asked_for.append(path)
    return sifted
