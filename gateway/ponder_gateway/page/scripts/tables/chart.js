// The chart under an answer from a table: bars for a ranking, and a line for a series.

import { h, svg, words } from "../dom.js";
import { number } from "../format.js";

const percent = (share) => `${share * 100}%`;

export function chartOf(working) {
  const rows = working?.rows.filter(({ value }) => Number.isFinite(value)) ?? [];
  const draw = { bars, line }[working?.chart];
  if (!draw || !rows.length) return false;
  const { name, figures } = figuresOf(working, rows);
  const points = rows.map(({ label = "", value }, at) => ({ label, value, figure: figures[at] }));
  const part = working.rowCount > rows.length && ` (${rows.length} of ${number(working.rowCount)})`;
  return h("figure.chart", words("figcaption", name, part), draw(points));
}

function bars(points) {
  const shareOf = scaleOf([0, ...points.map(({ value }) => value)], 0);
  const items = points.map(({ label, value, figure }) => {
    const [from, to] = [Math.min(value, 0), Math.max(value, 0)].map(shareOf);
    const track = h("span.track", h("i", { "--from": from, "--share": to - from }));
    return h("li", words("span", h("span", { title: label }, label)), track, words("span", figure));
  });
  return h("ol.ranking", { "--zero": shareOf(0) }, items);
}

function line(points) {
  const values = points.map(({ value }) => value);
  const shareOf = scaleOf(values, 0.5);
  const x = (at) => percent(points.length > 1 ? at / (points.length - 1) : 0.5);
  const y = (value) => percent(1 - shareOf(value));
  const [low, high] = [Math.min, Math.max].map((pick) => points[values.indexOf(pick(...values))]);
  const said = ({ label, figure }) => `${label}: ${figure}`;

  const segmentTo = (value, at) =>
    svg("line", { x1: x(at), y1: y(values[at]), x2: x(at + 1), y2: y(value) });
  const crosses = low.value < 0 && high.value > 0;
  const drawing = svg(
    "svg",
    { "aria-hidden": "true" },
    crosses && svg("line", { class: "zero", x1: 0, x2: "100%", y1: y(0), y2: y(0) }),
    values.slice(1).map(segmentTo),
    points.map((point, at) =>
      svg("circle", { cx: x(at), cy: y(point.value), r: 3.5 }, svg("title", {}, said(point))),
    ),
  );
  const ends = (selector, key, ...both) =>
    h(
      selector,
      [...new Set(both)].map((point) => words("span", point[key])),
    );
  const summary =
    points.length === 1
      ? said(low)
      : `A line from ${said(points[0])} to ${said(points.at(-1))}. ` +
        `Highest is ${said(high)}, and lowest ${said(low)}.`;
  return h(
    "div.series",
    { role: "img", "aria-label": summary },
    ends("div.levels", "figure", high, low),
    drawing,
    ends("div.ends", "label", points[0], points.at(-1)),
  );
}

/** A function that says where a value lies between the least and the most, from 0 to 1. */
function scaleOf(values, whenEqual) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return (value) => (least < most ? (value - least) / (most - least) : whenEqual);
}

/** What the values are, and each as the table writes it, with its currency or unit. */
function figuresOf({ columns, operation }, rows) {
  const at = columns.findLastIndex((_, column) =>
    rows.every(({ cells, value }) => spells(cells[column], value)),
  );
  if (at >= 0) return { name: columns[at], figures: rows.map(({ cells }) => cells[at]) };
  const plain = ({ value }) => value.toLocaleString("en", { maximumSignificantDigits: 12 });
  return { name: operation, figures: rows.map(plain) };
}

/** Whichever marks it has for thousands and decimals. */
function spells(cell, value) {
  const runs = cell?.match(/\d+/g) ?? [];
  const reads = (decimals) =>
    Math.abs(runs.join("") - Math.abs(value) * 10 ** decimals) <= 0.51;
  return runs.length > 0 && (reads(0) || (runs.length > 1 && reads(runs.at(-1).length)));
}
