"""Opens the ZIP archives of XML that Word, PowerPoint and Excel save."""

import io
import posixpath
import re
from typing import Any
from zipfile import ZipFile

from lxml import etree

from ponder.errors import InvalidInput
from ponder_retrieval.reading.draft import superscript
from ponder_retrieval.reading.limits import check_unpacked, too_deep

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_NEVER_READ = re.compile(r"/(?:media|embeddings|fonts)/(?!.*\.(?:xml|rels)$)")
_PLACEHOLDER_TITLE = re.compile(r"(?:Word Document|PowerPoint Presentation|Untitled|Slide 1)?")


class Package:
    """Only the XML that is asked for is unpacked, never pictures or video."""

    def __init__(self, content: bytes) -> None:
        if content.startswith(_COMPOUND_FILE):
            raise InvalidInput(
                "It is encrypted, or in the format of Office 2003. Save a copy in today's format, "
                "without a password."
            )
        self._archive = ZipFile(io.BytesIO(content))
        parts = [part for part in self._archive.infolist() if not _NEVER_READ.search(part.filename)]
        check_unpacked(sum(part.file_size for part in parts))
        for part in parts:  # One that understates its size fails its checksum here.
            with self._archive.open(part) as stream:
                while stream.read(2**20):
                    pass
        self._names = {part.filename for part in parts}

    def xml(self, name: str) -> Any:
        if name not in self._names:
            raise KeyError(name)
        check_unpacked(self._archive.getinfo(name).file_size, parsed_whole=True)
        try:
            root = etree.fromstring(
                self._archive.read(name), etree.XMLParser(resolve_entities=False)
            )
        except etree.XMLSyntaxError as error:
            if "depth" in str(error):
                raise too_deep() from error
            raise
        # It repeats, for older programs, the content that stands beside it.
        etree.strip_elements(root, "{*}Fallback", with_tail=False)
        return root

    def related(self, name: str, kind: str) -> dict[str, str]:
        """The parts of one kind that a part refers to, by id. The package's own name is empty."""
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        return {
            link.get("Id"): posixpath.normpath(posixpath.join("/", folder, link.get("Target")))[1:]
            for link in (self.xml(listing) if listing in self._names else ())
            if link.get("Type", "").endswith(f"/{kind}")
        }

    def related_xml(self, name: str, kind: str) -> list[Any]:
        return [self.xml(part) for part in self.related(name, kind).values()]

    def main_part(self) -> str:
        [name] = self.related("", "officeDocument").values()
        return name

    def title(self) -> str:
        properties = self.related_xml("", "core-properties")
        title = "".join(part.findtext("{*}title") or "" for part in properties).strip()
        return "" if _PLACEHOLDER_TITLE.fullmatch(title) else title


def words_of(element: Any) -> str:
    """Of a paragraph or a cell, in Word or PowerPoint."""
    marks = {"p": "\n", "br": "\n", "cr": "\n", "tab": " ", "noBreakHyphen": "-"}
    pieces = [""]
    for inner in element.iter("{*}t", *(f"{{*}}{mark}" for mark in marks)):
        words = marks.get(etree.QName(inner).localname) or inner.text or ""
        marked = superscript(words, after=pieces[-1])
        pieces.append(marked if marked != words and _is_raised(inner.getparent()) else words)
    return "".join(pieces).strip()


def _is_raised(run: Any) -> bool:
    in_slide = attribute(run, "rPr", "baseline").lstrip("0")[:1].isdigit()
    return in_slide or attribute(run, "rPr/vertAlign") == "superscript"


def attribute(element: Any, path: str, name: str = "val") -> str:
    """Of the first element at `path`, in whichever namespace."""
    found = element.find("/".join(f"{{*}}{step}" for step in path.split("/"))) if path else element
    values = () if found is None else found.attrib.items()
    return next((str(value) for key, value in values if key.rpartition("}")[2] == name), "")
