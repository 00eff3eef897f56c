"""Makes a language model's Markdown safe to show as it streams, and its citations resolve."""

import re

_FENCE_OPENING = re.compile(r"[ \t]*(`{3,}(?=[^`\n]*\n)|~{3,})[^\n]*\n")
_FENCE_SO_FAR = re.compile(r"[ \t]*(?:`{1,2}|~{1,2}|`{3,}[^`\n]*|~{3,}[^\n]*)?\Z")
_CODE_SPAN = re.compile(r"(`+)(?!`)[^\n]*?(?<!`)\1(?=[^`])")
_MARKER = re.compile(r"\[\^?(\d{1,3}(?: ?[,;–-] ?\d{1,3}){0,11})\]")
_MARKER_SO_FAR = re.compile(r"\[\^?[\d ,;–-]{0,80}\Z")
_PLAIN = re.compile(r"[^\\`\[\]<\n*]+|[\n*]|\\[^\n]")
_BOLD = re.compile(r"\*\*(?=[^\s*])[^\n]*?\*\*")
_BOLD_SO_FAR = re.compile(r"\*(?:\*(?:[^\s*][^\n]*)?)?\Z")


class MarkerStream:
    """Text goes in as it arrives, cut anywhere. What comes out is never taken back.

    The model cites sources by their place in its prompt. They come out numbered in the order in
    which they are first cited, and a number that names no source is dropped. Every other bracket,
    and any HTML, is escaped, so a document cannot plant a link or an image. Code stays as written.
    Bold text waits until it is closed, so neither its stars nor half a short answer is ever shown.
    """

    def __init__(self, sources: int) -> None:
        self.text = ""
        self.cited: list[int] = []  # For each citation number in turn, its source's index.
        self.markers: list[tuple[int, int]] = []  # The offset and the number of each.
        self.code_blocks: list[tuple[int, int]] = []
        self.dropped = 0
        self._sources = sources
        self._pending = ""
        self._fence = ""
        self._marker_end = -1
        self._in_bold = False

    def feed(self, more: str) -> str:
        """The text that has become certain."""
        before = len(self.text)
        self._pending += more
        while self._pending and (taken := self._code_line() if self._fence else self._prose()):
            self._pending = self._pending[taken:]
        return self.text[before:]

    def close(self, *, finished: bool = True) -> str:
        """The rest, with any open code block closed. Half a marker or of what is bold goes."""
        before = len(self.text)
        if not finished and not self._fence and self._pending.startswith(("[", "*")):
            self._pending = ""
        self.feed("\n")
        if self._fence:
            self.feed(f"{self._fence}\n")
        return self.text[before:]

    def number_for(self, source: int) -> int:
        if source not in self.cited:
            self.cited.append(source)
        return self.cited.index(source) + 1

    def _code_line(self) -> int:
        line, newline, _ = self._pending.partition("\n")
        if not newline:
            return 0
        self.text += line + newline
        if line.strip().startswith(self._fence) and not line.strip().strip(self._fence[0]):
            self._fence = ""
            self.code_blocks[-1] = (self.code_blocks[-1][0], len(self.text))
        return len(line) + 1

    def _prose(self) -> int:
        """Passes on the next piece and gives its length, or 0 if more text must decide it."""
        pending = self._pending
        if not self.text and pending[0].isspace():
            return 1
        if self.text[-1:] in ("", "\n"):
            if opening := _FENCE_OPENING.match(pending):
                self._fence = opening[1]
                self.code_blocks.append((len(self.text), len(self.text)))
                return self._copy(opening[0])
            if _FENCE_SO_FAR.match(pending):
                return 0
        if self._in_bold and pending.startswith(("**", "\n")):
            self._in_bold = False
            return self._copy(pending[:2] if pending[0] == "*" else "\n")
        if _BOLD.match(pending):
            self._in_bold = True
            return self._copy("**")
        if _BOLD_SO_FAR.match(pending):
            return 0
        if len(self.text) == self._marker_end and pending[0] in "(:":
            self.text += "\\"  # Or the marker would become a link, or define one.
        if piece := _PLAIN.match(pending) or _CODE_SPAN.match(pending):
            return self._copy(piece[0])
        if marker := _MARKER.match(pending):
            self._cite(marker[1])
            return marker.end()
        unclosed_code = pending[0] == "`" and "\n" not in pending
        if unclosed_code or pending == "\\" or _MARKER_SO_FAR.match(pending):
            return 0
        stray = pending[: len(pending) - len(pending.lstrip("`"))] or pending[0]
        self.text += "".join(f"\\{character}" for character in stray)
        return len(stray)

    def _copy(self, piece: str) -> int:
        self.text += piece
        return len(piece)

    def _cite(self, listed: str) -> None:
        for first, last in re.findall(r"(\d+)(?: ?[–-] ?(\d+))?", listed):
            for place in range(int(first), max(int(first), int(last or 0)) + 1):
                if 1 <= place <= self._sources:
                    number = self.number_for(place - 1)
                    self.markers.append((len(self.text), number))
                    self.text += f"[{number}]"
                    self._marker_end = len(self.text)
                else:
                    self.dropped += 1
