// The blocks of an answer's Markdown. Lines keep their offsets, which is how sections find them.

import { h, table, words } from "../dom.js";

const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})/;
const HEADING = /^ {0,3}#{1,6}\s+/;
const SUBHEADING = /^ {0,3}#{4}/;
const ITEM = /^(\s*)(?:[-*+]|(\d{1,9})[.)])\s+/;
const QUOTE = /^ {0,3}> ?/;
const RULE = /^ {0,3}([-*_])(?:\s*\1){2,}\s*$/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[\s|:-]+$/;
const DEEPEST = 8;
const SHORT_CELL = 24;

/**
 * `draw.inline(text, at)` and `draw.code(text, at)` make what goes inside the blocks.
 * `draw.table(firstLineAt, lastLineAt, build)` calls `build` with what is to draw each cell.
 */
export function markdown(source, draw) {
  const lines = [...source.matchAll(/(?<=^|\n)[^\n]*/g)];
  return blocks(
    lines.map(({ 0: text, index }) => ({ text, at: index })),
    draw,
    0,
  );
}

function blocks(lines, draw, depth) {
  const made = [];
  while (lines.length) {
    const { text } = lines[0];
    if (isBlank(lines[0])) lines.shift();
    else if (FENCE.test(text)) made.push(code(lines, draw));
    else if (HEADING.test(text))
      made.push(words(SUBHEADING.test(text) ? "h4" : "h3", inline([less(lines.shift(), HEADING)], draw)));
    else if (RULE.test(text)) made.push(lines.shift() && h("hr"));
    else if (depth < DEEPEST && ITEM.test(text)) made.push(list(lines, draw, depth));
    else if (depth < DEEPEST && QUOTE.test(text)) made.push(quote(lines, draw, depth));
    else if (TABLE_RULE.test(lines[1]?.text ?? "")) made.push(grid(lines, draw));
    else made.push(words("p", inline([lines.shift(), ...takeWhile(lines, goesOn)], draw)));
  }
  return made;
}

function code(lines, draw) {
  const opening = lines.shift();
  const fence = FENCE.exec(opening.text)[1];
  const closing = new RegExp(`^\\s*${fence}${fence[0]}*\\s*$`);
  const content = takeWhile(lines, ({ text }) => !closing.test(text));
  lines.shift();
  return draw.code(content.map(({ text }) => text).join("\n"), opening.at + opening.text.length);
}

function list(lines, draw, depth) {
  const ordered = ITEM.exec(lines[0].text)[2] !== undefined;
  const items = [];
  let mark;
  while ((mark = ITEM.exec(lines[0]?.text ?? "")) && (mark[2] !== undefined) === ordered) {
    const indent = new RegExp(`^ {${mark[1].length + 2},${mark[0].length}}`);
    const own = [less(lines.shift(), ITEM)];
    const belongs = (line) =>
      isBlank(line) || indent.test(line.text) || (!isBlank(own.at(-1)) && goesOn(line));
    while (lines.length && belongs(lines[0])) own.push(less(lines.shift(), indent));
    items.push(h("li", { value: mark[2] }, blocks(own, draw, depth + 1)));
  }
  return words(ordered ? "ol" : "ul", items);
}

function quote(lines, draw, depth) {
  const quoted = takeWhile(lines, ({ text }) => QUOTE.test(text));
  return h(
    "blockquote",
    blocks(
      quoted.map((line) => less(line, QUOTE)),
      draw,
      depth + 1,
    ),
  );
}

function grid(lines, draw) {
  const [head, rule] = lines.splice(0, 2);
  const body = takeWhile(lines, ({ text }) => text.includes("|"));
  const names = cellsOf(head);
  const rows = body.map(cellsOf).map((row) => names.map((_, at) => row[at] ?? { text: "", at: 0 }));
  const rules = cellsOf(rule);
  const classes = names.map((_, at) => {
    if (/^-+:$/.test(rules[at]?.text)) return "numeric";
    return rows.every((row) => row[at].text.length <= SHORT_CELL) && "short";
  });
  return draw.table(head.at, (body.at(-1) ?? rule).at, (drawCell) => {
    const drawn = (cells) => cells.map(({ text, at }) => drawCell(text, at));
    return table(drawn(names), rows.map(drawn), classes);
  });
}

export function cellsOf(line) {
  const { text, at } = less(line, /^\s*\|?/);
  const cells = [...text.trimEnd().matchAll(/(?!$)(\s*)((?:\\.?|[^\\|])*)\|?/g)];
  return cells.map((cell) => ({ text: cell[2].trimEnd(), at: at + cell.index + cell[1].length }));
}

/** Joins lines with as many spaces as stood between them, so that offsets still hold. */
function inline(lines, draw) {
  const { at } = lines[0];
  return draw.inline(
    lines.reduce((text, line) => text.padEnd(line.at - at) + line.text, ""),
    at,
  );
}

function less({ text, at }, prefix) {
  const { length } = prefix.exec(text)?.[0] ?? "";
  return { text: text.slice(length), at: at + length };
}

function takeWhile(lines, holds) {
  const end = lines.findIndex((line) => !holds(line));
  return lines.splice(0, end < 0 ? lines.length : end);
}

const isBlank = ({ text }) => !text.trim();

const goesOn = (line) =>
  !isBlank(line) && ![FENCE, HEADING, ITEM, QUOTE, RULE].some((start) => start.test(line.text));
