"""The tree as one HTML file, which runs nothing and loads nothing."""

import base64
import hashlib
from html import escape
from importlib.resources import files

from ponder_gateway.exports.tree import Kind, Node

_STYLE = files(__package__).joinpath("report.css").read_text("utf-8")
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
POLICY = (
    f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; base-uri 'none'; form-action 'none'"
)

_TEMPLATES: dict[Kind, str] = {
    "document": "<main>\n{content}</main>\n",
    "source": '<section id="source-{number}">\n{content}</section>\n',
    "blockquote": "<blockquote>\n{content}</blockquote>\n",
    "bullet_list": "<ul>\n{content}</ul>\n",
    "ordered_list": '<ol start="{number}">\n{content}</ol>\n',
    "list_item": "<li>{content}</li>\n",
    "table": "<table>\n{content}</table>\n",
    "tr": "<tr>{content}</tr>\n",
    "heading": '<h{number} dir="auto">{content}</h{number}>\n',
    "paragraph": '<p dir="auto">{content}</p>\n',
    "aside": '<p class="aside">{content}</p>\n',
    "td": '<td dir="auto">{content}</td>',
    "strong": "<strong>{content}</strong>",
    "em": "<em>{content}</em>",
    "text": "{content}",
    "code_inline": "<code>{content}</code>",
    "fence": "<pre><code>{content}</code></pre>\n",
    "marker": '<a href="#source-{number}">[{number}]</a>',
    "flag": '<mark dir="ltr">{content}</mark>',
}


def render(document: Node) -> bytes:
    return f"""<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(document.children[0].words)}</title>
<style>{_STYLE}</style>
</head>
<body>
{_element(document)}</body>
</html>
""".encode()


def _element(node: Node) -> str:
    content = escape(node.text) + "".join(map(_element, node.children))
    return _TEMPLATES[node.kind].format(content=content, number=node.number)
