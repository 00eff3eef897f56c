"""The words of a paragraph. Literals and references to code become code spans."""

import re

from docutils import nodes

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.limits import check_length
from ponder_retrieval.reading.office.line import PLAIN, Line, Look
from ponder_retrieval.reading.rst.parsing import Directive, Role

_PROSE_ROLES = frozenset(
    "ab abbr abbreviation ac acronym dfn doc download emphasis guilabel menuselection "  # noqa: SIM905
    "numref ref strong t term title title-reference".split()
)
_LITERAL_ROLES = frozenset({"", "code", "command", "file", "kbd", "literal", "math", "samp"})
_OBJECT_ROLES = frozenset({"attr", "class", "data", "exc", "func", "meth", "mod", "obj"})
_LOOKS = {
    **dict.fromkeys(("del", "s", "strike", "strikeout", "strikethrough"), Look(struck=True)),
    **dict.fromkeys(("sup", "superscript"), Look(shift="^")),
    **dict.fromkeys(("sub", "subscript"), Look(shift="_")),
}
_TARGET = re.compile(r"(?<!\0)<([^<]*)>$")  # The parser marks an escape with a NUL.


class Inline:
    def __init__(self, document: nodes.document, draft: Draft) -> None:
        self._document, self._draft = document, draft
        self._substituted: dict[str, str] = {}

    def words(self, element: nodes.Element) -> str:
        line, length = Line(self._draft), 0
        for node in element.children:
            look = _LOOKS.get(node["name"], PLAIN) if isinstance(node, Role) else PLAIN
            line.add(piece := self._shown(node), look)
            check_length(length := length + len(piece))
        return line.unstripped()

    def picture(self, directive: Directive) -> str:
        alt: str = directive["options"].get("alt", "")
        self._draft.leave_out("picture", not alt)
        return alt

    def _shown(self, node: nodes.Node) -> str:
        match node:
            case nodes.literal():
                return f"`{node.astext()}`"
            case nodes.footnote_reference() | nodes.citation_reference():
                return f"[{node.astext()}]"
            case nodes.substitution_reference():
                return self._substitute(node["refname"])
            case Role():
                return self._role(node)
            case Directive() if node["kind"] == "picture":
                return self.picture(node)
            case Directive():
                return " "  # Mostly a raw line break.
            case nodes.system_message():
                return ""
            case nodes.Element():
                return self.words(node)
        return node.astext()

    def _substitute(self, name: str) -> str:
        """One that is defined elsewhere, or by itself, stays as it is written."""
        if name not in self._substituted:
            self._substituted[name] = f"|{name}|"
            known = self._document.substitution_defs
            key = name if name in known else self._document.substitution_names.get(name.lower())
            if key in known:
                self._substituted[name] = self.words(known[key])
        return self._substituted[name]

    def _role(self, role: Role) -> str:
        name, text, written = role["name"], role.astext(), "".join(map(str, role.children))
        if name in _LOOKS:
            return text
        if name in _LITERAL_ROLES:
            return "`" + (written.replace("\0", "\\") if name in ("code", "math") else text) + "`"
        if target := _TARGET.search(written):
            text = nodes.unescape(written[: target.start()].strip() or target[1])
        elif text.startswith("~"):
            text = text[1:].rpartition(".")[2]
        elif name in _OBJECT_ROLES:
            text = text.lstrip(".!")  # These only tell Sphinx where to look.
        if name in ("pep", "rfc"):
            return f"{name.upper()} {text}" if text[:1].isdigit() else text
        return text if name in _PROSE_ROLES else f"`{text}`"
