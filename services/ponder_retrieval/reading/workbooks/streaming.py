"""Reads XML a row at a time, since a sheet may be too large to parse whole."""

from collections.abc import Iterator
from typing import IO, Any

from lxml import etree

from ponder_retrieval.reading.limits import check_unpacked
from ponder_retrieval.reading.office.package import refusing_deep_xml

_PIECE = 2**16


def elements_in(stream: IO[bytes], *names: str) -> Iterator[Any]:
    """Those with these local names, as each ends. It is emptied once the next is asked for."""
    tags = [f"{{*}}{name}" for name in names]
    parser = etree.XMLPullParser(tag=tags, resolve_entities=False, remove_comments=True)
    held = 0
    with stream:
        while piece := stream.read(_PIECE):
            check_unpacked(held := held + len(piece), parsed_whole=True)
            with refusing_deep_xml():
                parser.feed(piece)
            for _, element in parser.read_events():
                yield element
                element.clear()
                if (before := element.getprevious()) is not None and before.tag == element.tag:
                    element.getparent().remove(before)
                held = 0
    parser.close()
