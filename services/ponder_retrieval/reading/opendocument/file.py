"""Opens an OpenDocument file."""

from collections.abc import Iterator
from typing import Any

from ponder.errors import InvalidInput
from ponder_retrieval.reading.office.elements import attribute, child, children
from ponder_retrieval.reading.office.package import Package, chosen_title


class File:
    def __init__(self, content: bytes) -> None:
        self._open(content)
        if "[Content_Types].xml" in self.package:
            raise InvalidInput(
                "It is really a file of Microsoft Office. Give it its own extension."
            )
        self.content = self.package.xml("content.xml")
        self.masters = {
            attribute(page, "", "name"): page
            for page in children(self.styles, "master-styles/master-page")
        }

    def body(self, kind: str) -> Any:
        if (body := child(self.content, f"body/{kind}")) is None:
            raise InvalidInput(
                "It is another kind of OpenDocument file. Give it its own extension."
            )
        return body

    def title(self) -> str:
        title = child(self._optional("meta.xml"), "meta/title")
        return "" if title is None else chosen_title(title.text or "")

    def dates(self) -> Iterator[str | None]:
        """When it was last saved, and when it was made."""
        meta = self._optional("meta.xml")
        for name in ("date", "creation-date"):
            yield from (each.text for each in children(meta, f"meta/{name}"))

    def embedded(self, link: str) -> Any:
        """The content of a chart or a formula, or None."""
        return self._optional(f"{link.removeprefix('./').rstrip('/')}/content.xml")

    def _open(self, content: bytes) -> None:
        self.package = Package(content)
        manifest = self._optional("META-INF/manifest.xml")
        if manifest is not None and manifest.find(".//{*}encryption-data") is not None:
            raise InvalidInput("It is encrypted. Save a copy without a password.")
        self.styles = self._optional("styles.xml")

    def _optional(self, name: str) -> Any:
        return self.package.xml(name) if name in self.package else None
