"""Has docutils parse a page, whatever directives and roles Sphinx and its extensions add.

Docutils runs only the few directives named here. Any other, and every role, becomes a node that
says what was written, so that nothing is included, fetched or executed.
"""

import re
from typing import Any, ClassVar

from docutils import frontend, nodes, utils
from docutils.parsers import rst
from docutils.parsers.rst import states
from docutils.statemachine import StringList
from docutils.transforms import frontmatter, references

_RUN = re.compile(r"(csv|list)-table|parsed-literal|replace|sectnum|section-numbering|unicode")
_DIRECTIVE = re.compile(r"\.\. +(\w[\w.:+-]*?) ?::(?: +|$)")
_OPTION = re.compile(r":([\w-]+):(?: +|$)")
_UNSHOWN = ("canonical", "class", "module", "name")  # Among an entry's options.
_NO_MESSAGE = 5  # Above the gravest error, so that none is printed or stops the parser.
_MAX_PARAGRAPH = 5_000  # Parsing its marks takes time in the square of its length.
# Work is counted in characters scanned. Each mark may have the rest of its paragraph scanned.
_MARK = re.compile(r"[^\w\s]|_")
_MAX_WORK, _WORK_PER_BLOCK = 100_000_000, 5_000
_KINDS = {
    "code": "code code-block sourcecode math doctest testcode testoutput ipython productionlist "
    "graphviz graph digraph mermaid uml",
    "entry": "attribute class classmethod confval data decorator describe envvar exception "
    "function macro member method object option cmdoption property setting staticmethod type var",
    "label": "attention caution danger error hint important note seealso tip todo warning",
    "version": "deprecated versionadded versionchanged versionremoved",
    "title": "admonition group-tab rubric sidebar tab tab-item topic",
    "wrapper": "container hlist only rst-class",
    "picture": "figure image",
    "included": "include literalinclude",
    "raw": "raw",
    "unread": "codeauthor contents currentmodule date default-domain default-role highlight index "
    "meta module moduleauthor program role sectionauthor tabularcolumns testcleanup testsetup "
    "title toctree",
}
_KIND = {name: kind for kind, names in _KINDS.items() for name in names.split()}
_Body: Any = states.Body  # Its methods have no types.


class TooIntricate(Exception):
    """Parsing it would take too long."""


class Role(nodes.Inline, nodes.TextElement):
    """Has a `name`, which is empty for the default role."""


class Directive(nodes.Inline, nodes.Element):
    """Has a `name`, `kind`, `argument`, `options` and `source`. Its children are its body."""


def parse(text: str) -> nodes.document:
    settings = frontend.get_default_settings(rst.Parser)  # Reads no configuration file.
    settings.report_level = settings.halt_level = _NO_MESSAGE
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.line_length_limit = len(text) * settings.tab_width
    document = utils.new_document("", settings)
    parser = rst.Parser(inliner=_Inliner())
    parser.state_classes = _STATES
    parser.parse(text, document)
    document.transformer.add_transforms([frontmatter.DocTitle, references.Footnotes])
    document.transformer.apply_transforms()
    return document


class _AsWritten(rst.Directive):
    has_content = True

    def run(self) -> list[nodes.Node]:
        name = self.name.rpartition(":")[2]
        kind, body = _KIND.get(name, ""), self.content
        body.disconnect()  # Or what is taken from it is taken from the page.
        skipped = self.content_offset + 1 - self.lineno  # Lines, before the first with words.
        argument = _take_argument(body, kind) if skipped == 0 else ""
        options = _take_options(body) if skipped < 2 else {}
        node = Directive(name=name, kind=kind, options=options, source="\n".join(body))
        node["argument"], opening = _parted(argument, kind, options)
        if kind not in ("code", "included", "raw", "unread"):
            self.state.nested_parse(StringList(opening) + body, self.content_offset, node)
        return [node]


def _parted(argument: str, kind: str, options: dict[str, str]) -> tuple[str, list[str]]:
    """What only steers a directive, and the lines that it shows before its body."""
    match kind:
        case "version":
            version, _, rest = argument.partition(" ")
            return version, [rest]
        case "label" | "":
            return "", [argument]
        case "title":
            return "", [*f"{argument}{':' * argument[-1:].isalnum()}".split("\n"), ""]
        case "entry":
            shown = [name for name, value in options.items() if value and name not in _UNSHOWN]
            return argument, [*(f":{name}: {options[name]}" for name in shown), ""]
    return argument, []


def _take_argument(block: StringList, kind: str) -> str:
    """Code that lacks its blank line is still code, and an entry may have several signatures."""
    lines = [block.pop(0)] if block else []
    while kind in ("entry", "title") and block and block[0] and not _OPTION.match(block[0]):
        lines.append(block.pop(0))
    return "\n".join(lines)


def _take_options(block: StringList) -> dict[str, str]:
    options: dict[str, str] = {}
    while block and (option := _OPTION.match(block[0])):
        lines = [block.pop(0)[option.end() :]]
        while block and block[0].startswith(" "):
            lines.append(block.pop(0).strip())
        options[option[1]] = " ".join(lines)
    return options


class _Inliner(states.Inliner):
    _work = 0

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > _MAX_WORK:
            raise TooIntricate

    def init_customizations(self, settings: Any) -> None:
        # It looks for its patterns in its own class only.
        plain = states.Inliner()
        plain.init_customizations(settings)
        vars(self).update(vars(plain))

    def parse(self, text: str, lineno: int, memo: Any, parent: Any) -> Any:
        if len(text) > _MAX_PARAGRAPH:
            return [nodes.Text(text)], []
        self.spend(len(text) * len(_MARK.findall(text)))
        return super().parse(text, lineno, memo, parent)

    def interpreted(self, rawsource: str, text: str, role: str, lineno: int) -> Any:
        return [Role(rawsource, text, name=role.lower().rpartition(":")[2])], []


class _AnyDirective:
    """Docutils' own registry is shared by the whole process, and takes only known names."""

    nested_sm_cache: ClassVar[list[Any]] = []

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.nested_sm_kwargs = {"state_classes": _STATES, "initial_state": "Body"}

    def nested_parse(self: Any, *arguments: Any, **options: Any) -> Any:
        self.inliner.spend(_WORK_PER_BLOCK)
        return _Body.nested_parse(self, *arguments, **options)

    def explicit_construct(self: Any, match: re.Match[str]) -> Any:
        found = _DIRECTIVE.match(match.string)
        return self.directive(found) if found else _Body.explicit_construct(self, match)

    def directive(self: Any, match: re.Match[str], **presets: str) -> Any:
        name = match[1].lower()
        if _RUN.fullmatch(name):
            return _Body.directive(self, match, **presets)
        return self.run_directive(_AsWritten, match, name, {})


_STATES = tuple(type(state.__name__, (_AnyDirective, state), {}) for state in states.state_classes)
