// Rows as a document's text has them, `| Pier: East | Depth: 9 |`, and as its typed table does.

import { post } from "../api.js";

const ROW = /^\|.*\|$/;
// What Markdown puts around a cell's words, which a typed table leaves out.
const DRESSING = /(?<=\])\([^()]*\)|~~.+?~~|<(s|del|strike)>.*?<\/\1>|<br ?\/?>|[\s*`\\![\]]/g;

const lengthOf = (text) => [...text].length;
const bare = (text) => text.replace(DRESSING, "");

export const isRow = ({ quote, row }) => Boolean(row) || ROW.test(quote);

/** The lines of a quote that are rows, each with its offsets in the document. */
export function rowsIn(quote, { start, row }) {
  const lines = quote.split("\n").map((line) => {
    const placed = { line, start, end: start + lengthOf(line) };
    start = placed.end + 1;
    return placed;
  });
  return lines.filter(({ line }) => isRow({ quote: line, row }));
}

/** Each cell's `text`, and the index `at` which it stands in the line. */
export function cellsIn(line) {
  const cells = [...line.matchAll(/(?<=^|\|)(\s*)((?:\\\||[^|])*)/g)];
  return cells
    .map(({ 1: gap, 2: text, index }) => ({ text: text.trimEnd(), at: index + gap.length }))
    .filter(({ text }) => text);
}

/** The table at that offset with the rows around it, or null if there is none. */
export async function readRows({ documentId, collection }, at, reach) {
  try {
    return await post("api/tables/rows", { documentId, collection, at, reach });
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}

/** The table's `name` and `value` of each quoted cell, or null if the row is no longer that one. */
export function fieldsOf(quoted, row, { columns }) {
  if (row?.start !== quoted.start || row.end !== quoted.end) return null;
  const fields = [];
  let next = 0;
  for (const { text } of cellsIn(quoted.line)) {
    const at = row.cells.findIndex((cell, index) => cell && index >= next);
    const forms = at < 0 ? [] : [row.cells[at], `${columns[at].name}: ${row.cells[at]}`];
    if (forms.map(bare).includes(bare(text))) {
      fields.push({ name: columns[at].name, value: row.cells[at] });
      next = at + 1;
    } else if (/\d/.test(bare(text).replace(/^.*:/, ""))) return null;
    else fields.push(null); // The table keeps a cell such as `n/a` as an empty one.
  }
  return row.cells.slice(next).some(Boolean) ? null : fields;
}
