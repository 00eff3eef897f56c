"""Reads the charts and diagrams that Word, PowerPoint and Excel draw alike."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, islice
from typing import Any, NamedTuple

from ponder_retrieval.reading import number_formats
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.limits import check_length
from ponder_retrieval.reading.office.blocks import BULLET, Block, Paragraph, Table
from ponder_retrieval.reading.office.drawn_text import words_of
from ponder_retrieval.reading.office.elements import (
    attribute,
    child,
    children,
    integer,
    is_on,
    name_of,
)
from ponder_retrieval.reading.office.line import Line
from ponder_retrieval.reading.office.package import Package
from ponder_retrieval.reading.tables import Cell

_UNITS_PER_POINT = 12_700
_MOST_SERIES = 255  # As in Office.
_MOST_LEVELS = 9
_PIES = ("pieChart", "pie3DChart", "ofPieChart", "doughnutChart")

_Points = dict[int, str]


class _Series(NamedTuple):
    name: str
    categories: _Points
    values: _Points


def add_picture(line: Line, picture: Any, frame_properties: Any = None) -> None:
    """Word describes the frame around a picture, and PowerPoint the picture itself."""
    described = child(picture, "nvPicPr/cNvPr") if frame_properties is None else frame_properties
    if described is not None and described.find(".//{*}decorative[@val='1']") is not None:
        return
    description = attribute(described, "", "descr") or attribute(described, "", "title")
    sides = (attribute(picture, "spPr/xfrm/ext", side) for side in ("cx", "cy"))
    line.add_picture(description, (integer(side) / _UNITS_PER_POINT for side in sides))


def linked_blocks(draft: Draft, package: Package, part: str, link: Any) -> list[Block]:
    """Of the chart or the diagram that a frame in `part` stands for."""
    is_chart = name_of(link) == "chart"
    if not (target := package.linked(part, attribute(link, "", "id" if is_chart else "dm"))):
        draft.leave_out("chart" if is_chart else "diagram")
        return []
    blocks = list((_chart_blocks if is_chart else _diagram_blocks)(draft, package.xml(target)))
    drawn_over = package.related_xml(target, "chartUserShapes")
    return blocks + [Paragraph(words_of(shapes, draft)) for shapes in drawn_over]


def _chart_blocks(draft: Draft, chart: Any) -> Iterator[Block]:
    """Its titles, and a table of the values that were saved with it."""
    titles = [
        _label(draft, title)
        for title in chart.iter("{*}title")
        if not is_on(title.getparent(), "delete")
    ]
    yield from map(Paragraph, dict.fromkeys(titles))
    # Those that are filtered out are kept deeper down.
    drawn = children(chart, "chart/plotArea/plotAreaRegion/series")
    drawn += chart.iterfind("{*}chart/{*}plotArea/*/{*}ser")
    found = [one for each in drawn[:_MOST_SERIES] for one in _series(draft, chart, each)]
    series = [each for each in found if each.values]
    if not series or len(drawn) > _MOST_SERIES:
        draft.leave_out("chart")
    for categories, sharing in groupby(series, key=lambda each: each.categories):
        columns = list(sharing)
        points: defaultdict[int, dict[int, str]] = defaultdict(dict)
        for across, column in enumerate(columns):
            for at, value in column.values.items():
                points[at][across] = value
        check_length(len(points) * len(columns))
        names = ["", *(column.name for column in columns)]
        rows = [names] * any(names) + [
            [categories.get(at, ""), *(points[at].get(n, "") for n in range(len(columns)))]
            for at in sorted(points)
        ]
        yield Table([[Cell(text) for text in row] for row in rows], header_rows=int(any(names)))
    for label in chart.iter("{*}dLbl"):  # Those that were typed over.
        if child(label, "tx/rich") is not None and label.find(".//{*}fld") is None:
            yield Paragraph(_label(draft, label))


def _label(draft: Draft, holder: Any) -> str:
    """It is typed in, or taken from cells."""
    text = child(holder, "tx")
    if text is None:
        return ""
    return words_of(text, draft) or " ".join(value.text or "" for value in text.iter("{*}v"))


def _series(draft: Draft, chart: Any, series: Any) -> Iterator[_Series]:
    categories = children(series, "cat") + children(series, "xVal")
    values = children(series, "val") + children(series, "yVal")
    if link := attribute(series, "dataId"):  # Waterfalls and other newer kinds keep data apart.
        for data in children(chart, "chartData/data"):
            if data.get("id") == link:
                categories, values = children(data, "strDim"), children(data, "numDim")
    from_1904 = is_on(chart, "date1904")
    labels = child(series, "dLbls")
    labels = child(series.getparent(), "dLbls") if labels is None else labels
    as_share = is_on(labels, "showPercent") and series.getparent().tag.endswith(_PIES)
    own_format = attribute(labels, "numFmt", "sourceLinked") == "0" and not as_share
    code = attribute(labels, "numFmt", "formatCode") if own_format else ""
    shown = _points(values, from_1904, code)
    if as_share:
        shown = _with_shares(shown, values)
    name, named = _label(draft, series), _points(categories, from_1904)
    yield _Series(name, named, shown)
    yield _Series(f"{name} size".strip(), named, _points(children(series, "bubbleSize"), from_1904))


def _points(sources: list[Any], from_1904: bool, code: str = "") -> _Points:
    """Categories in several levels are named from the outermost inwards."""
    points: _Points = {}
    levels = (f"{{*}}{name}" for name in ("lvl", "numCache", "numLit", "strCache", "strLit"))
    for level in islice(sources[0].iter(*levels), _MOST_LEVELS) if sources else ():
        usual = level.findtext("{*}formatCode") or level.get("formatCode")
        own = {
            at: _shown(value, code or point.get("formatCode") or usual, from_1904)
            for at, value, point in _saved(level)
        }
        outer = ""
        for at in sorted(points):
            outer = own.get(at, outer)
            points[at] = f"{outer} {points[at]}".strip()
        points = points or own
    return points


def _saved(source: Any) -> Iterator[tuple[int, str, Any]]:
    for at, point in enumerate(source.iter("{*}pt")):
        value = (point.findtext("{*}v") or point.text or "").strip()
        if value and value != "#N/A":
            yield integer(point.get("idx", ""), at), value, point


def _shown(value: str, code: str | None, from_1904: bool) -> str:
    """Only numbers have a format."""
    if code is None or (number := _number(value)) is None:
        return value
    return number_formats.shown(number, code, date1904=from_1904)


def _with_shares(shown: _Points, values: list[Any]) -> _Points:
    sizes = {at: abs(_number(value) or 0) for source in values for at, value, _ in _saved(source)}
    total = sum(sizes.values()) or 1
    shares = {at: f"{int(100 * size / total + 0.5)}%" for at, size in sizes.items()}
    return {at: v if v == shares[at] else f"{v} ({shares[at]})" for at, v in shown.items()}


def _number(value: str) -> float | None:
    try:
        number = float(value)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _diagram_blocks(draft: Draft, diagram: Any) -> Iterator[Block]:
    """An item for each of its shapes, beneath the one that it belongs to."""
    points = {
        point.get("modelId", at): point for at, point in enumerate(children(diagram, "ptLst/pt"))
    }
    links = [
        link for link in children(diagram, "cxnLst/cxn") if link.get("type") in (None, "parOf")
    ]
    beneath: defaultdict[str, list[str]] = defaultdict(list)
    for link in sorted(links, key=lambda link: integer(link.get("srcOrd", ""))):
        beneath[link.get("srcId")] += map(link.get, ("parTransId", "destId", "sibTransId"))
    owned = {key for keys in beneath.values() for key in keys}
    waiting = [(key, 1) for key in sorted(points, key=owned.__contains__)[::-1]]
    while waiting:
        key, depth = waiting.pop()
        if (point := points.pop(key, None)) is not None:
            if words := words_of(point, draft):
                yield Paragraph(words, BULLET, depth)
            waiting += [(inner, depth + bool(words)) for inner in reversed(beneath[key])]
