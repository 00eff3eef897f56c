"""The tree as one HTML file, which runs nothing and loads nothing."""

import base64
import hashlib
from html import escape
from importlib.resources import files
from itertools import pairwise

from ponder_gateway.exports.tree import Kind, Node, Scale

_STYLE = files(__package__).joinpath("report.css").read_text("utf-8")
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
POLICY = (
    f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; base-uri 'none'; form-action 'none'"
)

_SHORT_CELL = 24  # characters, which stay on one line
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
    "th": '<th dir="auto" class="{look}">{content}</th>',
    "td": '<td dir="auto" class="{look}">{content}</td>',
    "figure": "<figure>\n{content}</figure>\n",
    "caption": '<figcaption dir="auto">{content}</figcaption>\n',
    "bar": '<p class="bar">{content}<svg aria-hidden="true">{shapes}</svg></p>\n',
    "plot": '<p class="plot">{content}<svg aria-hidden="true">{shapes}</svg></p>\n',
    "label": "<bdi>{content}</bdi> ",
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
    draw = _bar if node.kind == "bar" else _plot
    return _TEMPLATES[node.kind].format(
        content=content,
        number=node.number,
        look=_look_of(node) if node.kind in ("th", "td") else "",
        shapes=node.scale and draw(node.scale),
    )


def _look_of(cell: Node) -> str:
    if cell.numeric:
        return "numeric"
    return "long" if len(cell.words) > _SHORT_CELL else "short"


def _bar(scale: Scale) -> str:
    zero, (share,) = scale.zero or 0, scale.shares
    return (
        f'<rect x="{min(zero, share):.2%}" width="{abs(share - zero):.2%}" y="20%" height="60%"/>'
        + _line((zero, 0), (zero, 1), "axis")
    )


def _plot(scale: Scale) -> str:
    steps = len(scale.shares) - 1
    points = [(at / steps if steps else 0.5, 1 - share) for at, share in enumerate(scale.shares)]
    levels = [] if scale.zero is None else [1 - scale.zero]
    return "".join(
        [
            *(_line((0, level), (1, level), "axis") for level in levels),
            *(_line(one, other, "series") for one, other in pairwise(points)),
            *(f'<circle cx="{x:.2%}" cy="{y:.2%}" r="3"/>' for x, y in points),
        ]
    )


def _line(start: tuple[float, float], end: tuple[float, float], look: str) -> str:
    (x1, y1), (x2, y2) = start, end
    return f'<line class="{look}" x1="{x1:.2%}" y1="{y1:.2%}" x2="{x2:.2%}" y2="{y2:.2%}"/>'
