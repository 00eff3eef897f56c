// A document's text without the marks that stand for its headings and code.

import { h } from "./dom.js";
import { unitsAt } from "./format.js";

const HEADING = /^( {0,3}(#{1,6})[ \t]+)(.*?)((?:[ \t]+#+)?[ \t]*)$/gm;
const UNDERLINED = /^(.+)(\r?\n[=-]{3,}[ \t]*)$/gm;
const FENCED = /^(\s*(`{3,}|~{3,}).*\n)([^]*?)(\n[ \t]*\2\s*)$/;

/** For a quote or a passage, which comes without its document's outline. */
export const withoutFences = (quote) => quote.replace(/^(`{3,}|~{3,})[\w+-]*$\n?/gm, "");

/** Gives `draw(from, to)`, which makes the nodes of one stretch. */
export function textDrawer({ text, outline }) {
  const spans = spansOf(text, outline?.blocks).sort((one, other) => one.start - other.start);
  return function draw(from, to) {
    const nodes = [];
    let at = from;
    for (const { start, end, selector } of spans) {
      const [on, off] = [Math.max(start, at), Math.min(end, to)];
      if (on >= off) continue;
      nodes.push(text.slice(at, on), selector && h(selector, text.slice(on, off)));
      at = off;
    }
    return [...nodes, text.slice(at, to)];
  };
}

/** Each is `{start, end, selector}`. One with no selector is not shown. */
function spansOf(text, given = []) {
  const edges = unitsAt(
    text,
    given.flatMap(({ start, end }) => [start, end]),
  );
  const blocks = given.map(({ kind }, at) => [kind, edges[2 * at], edges[2 * at + 1]]);
  const spans = [];

  function add(start, before, shown, after, selector) {
    const [on, off] = [start + before.length, start + before.length + shown.length];
    spans.push({ start, end: on }, { start: on, end: off, selector });
    spans.push({ start: off, end: off + after.length });
  }

  function addHeadings(from, to, fewestMarks) {
    for (const found of text.slice(from, to).matchAll(HEADING)) {
      const [, before, marks, name, after] = found;
      if (marks.length >= fewestMarks) add(from + found.index, before, name, after, "b.heading");
    }
  }

  function addBetweenBlocks(from, to) {
    addHeadings(from, to, 1);
    for (const { 1: name, 2: rule, index } of text.slice(from, to).matchAll(UNDERLINED)) {
      add(from + index, "", name, rule, "b.heading");
    }
  }

  let passed = 0;
  for (const [kind, from, to] of blocks) {
    addBetweenBlocks(passed, from);
    const fenced = kind === "code" && FENCED.exec(text.slice(from, to));
    if (fenced) add(from, fenced[1], fenced[3], fenced[4], "code");
    // Markdown that was sent as plain text. One mark may be a word, as in "# of units".
    else if (kind === "prose") addHeadings(from, to, 2);
    passed = to;
  }
  addBetweenBlocks(passed, text.length);
  return spans;
}
