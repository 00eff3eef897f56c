// What a Markdown file's marks stand for, as spans of its text. See `drawerOf` in text.js.

import { h } from "../dom.js";
import { cellsOf } from "./blocks.js";

const FILE_NAME = /\.(md|mdx|markdown)$/i;
const BULLET = /^[-*+](?=\s)/;
const FOLLOWABLE = /^(https?:\/\/|mailto:)/i;
// Lengths are bounded, so that marks which never close cost little.
const SYNTAX = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /(?<!`)(?<ticks>`+)(?!`)(?<code>.{1,999}?)(?<!`)\k<ticks>(?!`)/,
    /!?\[(?<label>(?:[^[\]]|\[[^[\]]*\]){1,999})\]\((?<target>(?:[^()\s]|\([^()\s]*\))*)(?: "[^"]*")?\)/,
    /<(?<address>https?:\/\/[^\s<>]+)>/,
    /(?<![\p{L}\p{N}*_/.])(?<marks>\*{1,3}|_{1,3}|~~)(?![\s*_])(?<stressed>.{1,999}?)(?<![\s\\]|\k<marks>)\k<marks>(?![\p{L}\p{N}*_])/u,
    /(?<lineBreak><br ?\/?>)/,
    // A long line that its editor wrapped in mid-sentence.
    /(?<wrap>\r?\n(?<=[^\n]{60}\n)[ \t]*)(?=\p{Ll}+[ ,.])/u,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "dgsu",
);
const STRESSES = [null, "em", "strong", "strong.slanted"];

/** `named` is a document, a passage or a citation. */
export const isMarkdown = ({ source, documentId, id }) =>
  [source, documentId ?? id].some((name) => FILE_NAME.test(name));

/** Of a paragraph or a list's item. */
export function proseSpans(text, from, to) {
  const bullet = BULLET.test(text.slice(from, to)) && { start: from, end: from + 1, shown: "•" };
  return [...(bullet ? [bullet] : []), ...inlineSpans(text, from, to)];
}

export function inlineSpans(text, from, to) {
  return [...text.slice(from, to).matchAll(SYNTAX)].flatMap(({ groups, indices }) => {
    const [start, end] = indices[0].map((edge) => from + edge);
    if (groups.wrap || groups.lineBreak) return { start, end, shown: groups.wrap ? " " : "\n" };
    const kind = ["escaped", "code", "address", "label", "stressed"].find((name) => groups[name]);
    const [on, off] = indices.groups[kind].map((edge) => from + edge);
    const inner = groups.label || groups.stressed ? inlineSpans(text, on, off) : [];
    return between(start, end, [{ start: on, end: off, inner, wrap: wrapperOf(groups) }]);
  });
}

function wrapperOf({ code, marks, address, target = address }) {
  if (code) return within("code");
  if (marks) return within(marks === "~~" ? "s" : STRESSES[marks.length]);
  if (!FOLLOWABLE.test(target)) return within("span", { title: target });
  return within("a", { href: target, title: target, target: "_blank", rel: "noreferrer" });
}

/** Each of `rows` is `{kind, start, end}`. */
export function tableSpan(text, rows) {
  const rowSpan = ({ kind, start, end }) => {
    const cells = cellsOf({ text: text.slice(start, end), at: start }).map((cell) => {
      const [on, off] = [cell.at, cell.at + cell.text.length];
      const wrap = within(kind === "header" ? "th" : "td");
      // With the character before it, so that an empty cell still takes its column.
      const inner = on > start ? [hidden(on - 1, on)] : [];
      inner.push(...inlineSpans(text, on, off));
      return { start: Math.max(start, on - 1), end: off, inner, wrap };
    });
    return { start, end, inner: between(start, end, cells), wrap: within("tr") };
  };
  const [{ start }, { end }] = [rows[0], rows.at(-1)];
  const wrap = (nodes) => h("div.scroller", { tabindex: 0 }, h("table", nodes));
  return { start, end, inner: between(start, end, rows.map(rowSpan)), wrap };
}

/** The spans, with all else from `start` to `end` left out. */
export function between(start, end, spans) {
  const gap = (at) => hidden(spans[at - 1]?.end ?? start, spans[at]?.start ?? end);
  return [...spans.flatMap((span, at) => [gap(at), span]), gap(spans.length)];
}

export const hidden = (start, end) => ({ start, end, shown: "" });

export const within =
  (selector, attributes = {}) =>
  (nodes) =>
    h(selector, attributes, nodes);
