// A document's text without the marks that stand for its headings, code and other Markdown.

import { h } from "./dom.js";
import { unitsAt } from "./format.js";
import {
  between,
  hidden,
  inlineSpans,
  isMarkdown,
  proseSpans,
  tableSpan,
  within,
} from "./markdown/spans.js";

const HEADING = /^ {0,3}(?<marks>#{1,6})[ \t]+(?<name>.*?)(?:[ \t]+#+)?[ \t]*$/dgm;
const UNDERLINED = /^(?<name>.+)\r?\n[=-]{3,}[ \t]*$/dgm;
const FENCED = /^\s*(`{3,}|~{3,}).*\n([^]*?)\n[ \t]*\1\s*$/d;
const FENCE = /^(`{3,}|~{3,})[\w+-]*$\n?/gm;

/** Gives `draw(from, to, marked)`, which makes the nodes of one stretch of a document. */
export const textDrawer = (document) => drawerOf(document.text, spansOf(document));

/** The same for a citation's or a passage's words, which come without their document's outline. */
export function quoteDrawer(quote, place) {
  const fences = [...quote.matchAll(FENCE)].map(({ 0: fence, index }) =>
    hidden(index, index + fence.length),
  );
  const isProse = isMarkdown(place) && !fences.length;
  return drawerOf(quote, isProse ? proseSpans(quote, 0, quote.length) : fences);
}

/** Such words as plain text. */
export const glimpseOf = (quote, place) => h("p", quoteDrawer(quote, place)()).textContent;

/**
 * Spans are in order. Each has a `start` and an `end`, and either what is `shown` in its place, or
 * `inner` spans and a `wrap` for their nodes. The words between the offsets of `marked` are marked.
 */
function drawerOf(text, all) {
  return (start = 0, end = text.length, [markFrom, markTo] = [0, 0]) => {
    const marked = (words) => words && h("mark", words);

    function plain(from, to) {
      const [on, off] = [markFrom, markTo].map((edge) => Math.min(Math.max(edge, from), to));
      return [text.slice(from, on), marked(text.slice(on, off)), text.slice(off, to)];
    }

    function nodesOf(spans, from, to) {
      const nodes = [];
      for (const { start, end, shown, inner = [], wrap } of spans) {
        const [on, off] = [Math.max(start, from), Math.min(end, to)];
        if (on >= off) continue;
        nodes.push(plain(from, on));
        if (wrap) nodes.push(wrap(nodesOf(inner, on, off)));
        else nodes.push(markFrom <= on && on < markTo ? marked(shown) : shown);
        from = off;
      }
      return [nodes, plain(from, to)];
    }

    return nodesOf(all, start, end);
  };
}

function spansOf(document) {
  const { text, outline } = document;
  const isDressed = isMarkdown(document);

  function headings(pattern, from, to, fewestMarks = 1) {
    return [...text.slice(from, to).matchAll(pattern)].flatMap(({ groups, indices }) => {
      if (groups.marks?.length < fewestMarks) return [];
      const [start, end, on, off] = [...indices[0], ...indices.groups.name].map((at) => from + at);
      const inner = isDressed ? inlineSpans(text, on, off) : [];
      return between(start, end, [{ start: on, end: off, inner, wrap: within("b.heading") }]);
    });
  }

  const gap = (from, to) => [HEADING, UNDERLINED].flatMap((form) => headings(form, from, to));

  function block({ kind, start, end, rows }) {
    if (rows) return tableSpan(text, rows);
    if (kind === "code") {
      const [on, off] = FENCED.exec(text.slice(start, end))?.indices[2] ?? [];
      const code = { start: start + on, end: start + off, wrap: within("code") };
      return on ? between(start, end, [code]) : [];
    }
    // Markdown that was sent as plain text. One mark may be a word, as in "# of units".
    const typed = kind === "prose" ? headings(HEADING, start, end, 2) : [];
    return isDressed && !typed.length ? proseSpans(text, start, end) : typed;
  }

  const placed = placedBlocks(text, outline?.blocks ?? []);
  const blocks = isDressed ? withTables(text, placed) : placed;
  return [
    ...blocks.flatMap((one, at) => [gap(blocks[at - 1]?.end ?? 0, one.start), block(one)].flat()),
    ...gap(blocks.at(-1)?.end ?? 0, text.length),
  ].sort((one, other) => one.start - other.start);
}

function placedBlocks(text, blocks) {
  const edges = unitsAt(
    text,
    blocks.flatMap(({ start, end }) => [start, end]),
  );
  return blocks.map(({ kind }, at) => ({ kind, start: edges[2 * at], end: edges[2 * at + 1] }));
}

/** Each header becomes one block with the `rows` beneath it. */
function withTables(text, blocks) {
  const joined = [];
  for (const block of blocks) {
    const last = joined.at(-1);
    const follows = last?.rows && !/\n\s*\n/.test(text.slice(last.end, block.start));
    if (block.kind === "header") joined.push({ ...block, rows: [block] });
    else if (block.kind === "row" && follows) {
      last.rows.push(block);
      last.end = block.end;
    } else joined.push(block);
  }
  return joined;
}
