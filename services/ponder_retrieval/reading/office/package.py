"""Opens the ZIP archives of XML that Office and LibreOffice save."""

import io
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from ponder.errors import InvalidInput
from ponder_retrieval.reading.limits import check_unpacked, too_deep

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_NEVER_READ = re.compile(
    r"(?:^|/)(?:media|embeddings|fonts|Pictures|ObjectReplacements)/(?!.*\.(?:xml|rels)$)", re.I
)
_PLACEHOLDER_TITLE = re.compile(r"(?:Word Document|PowerPoint Presentation|Untitled|Slide 1)?")


class Package:
    """Only the parts that are asked for are kept, and pictures and video are never unpacked."""

    def __init__(self, content: bytes, within: "Package | None" = None) -> None:
        if content.startswith(COMPOUND_FILE):
            raise InvalidInput(
                "It is encrypted, or in the format of Office 2003. Save a copy in today's format, "
                "without a password."
            )
        self._archive = ZipFile(io.BytesIO(content))
        parts = [part for part in self._archive.infolist() if not _NEVER_READ.search(part.filename)]
        size = sum(part.file_size for part in parts)
        check_unpacked(size)
        self._within = within
        if within:
            within.spend(size)
        for part in parts:  # One that understates its size fails its checksum here.
            with self._archive.open(part) as stream:
                while stream.read(2**20):
                    pass
        self._parts = {_folded(part.filename): part for part in parts}
        self._links: dict[str, dict[str, tuple[str, str]]] = {}
        self._spent = 0

    def __contains__(self, name: str) -> bool:
        return _folded(name) in self._parts

    def spend(self, size: int) -> None:
        """A part counts against the limit each time that it is read, or one could be a bomb."""
        self._spent += size
        check_unpacked(self._spent)
        if self._within:
            self._within.spend(size)

    def content(self, name: str) -> bytes:
        part = self._parts[_folded(name)]
        check_unpacked(part.file_size, parsed_whole=True)
        self.spend(part.file_size)
        return self._archive.read(part)

    def open(self, name: str) -> IO[bytes]:
        """For a part that is too large to parse whole."""
        part = self._parts[_folded(name)]
        self.spend(part.file_size)
        return self._archive.open(part)

    def xml(self, name: str) -> Any:
        with refusing_deep_xml():
            root = etree.fromstring(self.content(name), etree.XMLParser(resolve_entities=False))
        # It repeats, for older programs, the content that stands before it.
        for fallback in list(root.iter("{*}Fallback")):
            if any(map(len, fallback.itersiblings(preceding=True))):
                fallback.getparent().remove(fallback)
        return root

    def related(self, name: str, kind: str) -> dict[str, str]:
        """The parts of one kind that a part refers to, by id. The package's own name is empty."""
        return {key: part for key, (its, part) in self._links_of(name).items() if its == kind}

    def related_parts(self, name: str, kind: str) -> list[str]:
        """Those of them that the package has."""
        return [part for part in self.related(name, kind).values() if part in self]

    def related_xml(self, name: str, kind: str) -> list[Any]:
        return [self.xml(part) for part in self.related_parts(name, kind)]

    def linked(self, name: str, link: str) -> str:
        """The part that a part refers to by this id. It is empty if the package lacks it."""
        _, part = self._links_of(name).get(link, ("", ""))
        return part if part in self else ""

    def main_part(self) -> str:
        [name] = self.related("", "officeDocument").values()
        return name

    def title(self) -> str:
        properties = self.related_xml("", "core-properties")
        return chosen_title("".join(part.findtext("{*}title") or "" for part in properties))

    def dates(self) -> Iterator[str | None]:
        """When it was last saved comes first, since a copy keeps the day of its template."""
        for part in self.related_xml("", "core-properties"):
            yield from (part.findtext(f"{{*}}{name}") for name in ("modified", "created"))

    def _links_of(self, name: str) -> dict[str, tuple[str, str]]:
        if name not in self._links:
            folder, file = posixpath.split(name)
            listing = posixpath.join(folder, "_rels", f"{file}.rels")
            self._links[name] = {
                link.get("Id"): (
                    link.get("Type", "").rpartition("/")[2],
                    posixpath.normpath(posixpath.join("/", folder, target))[1:],
                )
                for link in (self.xml(listing) if listing in self else ())
                if (target := link.get("Target", "").replace("\\", "/"))
            }
        return self._links[name]


@contextmanager
def refusing_deep_xml() -> Iterator[None]:
    """The parser's own limit would pass for damage."""
    try:
        yield
    except etree.XMLSyntaxError as error:
        if "depth" in str(error):
            raise too_deep() from error
        raise


def chosen_title(declared: str) -> str:
    """Empty where a program has made it up."""
    return "" if _PLACEHOLDER_TITLE.fullmatch(declared.strip()) else declared.strip()


def _folded(name: str) -> str:
    """Office finds a part whatever its capitals and escapes."""
    return unquote(name).replace("\\", "/").lower()
