// A table of a document, as a spreadsheet shows it. It holds only the rows that were asked for.

import { get, path } from "../api.js";
import { fill, h, select, unseen, words } from "../dom.js";
import { counted, fileOf, joined } from "../format.js";
import { failure, notice } from "../notices.js";
import { fieldsOf, readRows, rowsIn } from "./rows.js";

const REACH = 100;
const SHORT = 30; // A column whose cells are longer than this wraps.
const WORKBOOK = /\.(xls[xm]?|ods)$/i;
const ONE_SHEET = /\.[ct]sv$/i;

const isSpreadsheet = (place) => [WORKBOOK, ONE_SHEET].some((kind) => kind.test(fileOf(place)));

/** The grid at the quoted rows or, without a quote, a spreadsheet's. False if there is none. */
export async function gridOf(place, quote) {
  if (!quote) return isSpreadsheet(place) && wholeOf(place);
  const quoted = rowsIn(quote, place);
  const amongProse = quoted.length < quote.split("\n").length && !isSpreadsheet(place);
  if (!quoted.length || amongProse) return false;

  const found = await readRows(place, quoted[0].start, REACH);
  if (!found) {
    const first = place.changed && isSpreadsheet(place) && (await readRows(place, 0, REACH));
    return first && [moved(), grid(place, first)];
  }
  const isCited = (row) => quoted.some((one) => fieldsOf(one, row, found.table));
  const nearest = found.rows.findLast(({ start }) => start <= quoted[0].start);
  return [!found.rows.some(isCited) && moved(), grid(place, found, isCited, nearest)];
}

const moved = () =>
  notice("warning", h("p", "The quoted row is no longer at this place, so none is marked."));

async function wholeOf(place) {
  const { documentId, collection } = place;
  const only = ONE_SHEET.test(fileOf(place)) && (await readRows(place, 0, REACH));
  if (only) return grid(place, only);

  // Only its outline says where its tables are.
  const { outline } = await get(path`api/documents/${documentId}`, { collection });
  const starts = outline?.tables.map(({ start }) => start) ?? [];
  const first = starts.length > 0 && (await readRows(place, starts[0], REACH));
  if (!first) return false;
  const sheetAt = (at) => outline.parts.findLast(({ start }) => start <= at)?.section;
  const choices = starts.map((at, index) => [at, joined(`Table ${index + 1}`, sheetAt(at))]);
  const shown = h("div.chosen", grid(place, first));

  async function onchange({ target }) {
    const { value } = target;
    const content = await readRows(place, +value, REACH).then(
      (found) => (found ? grid(place, found) : h("p.muted", "This table has no rows.")),
      failure,
    );
    if (target.value === value) fill(shown, content);
  }

  const choice = select(Object.fromEntries(choices), "", { "aria-label": "Table", onchange });
  return [starts.length > 1 && choice, shown];
}

function grid(place, found, isCited = () => false, nearest = null) {
  const { table } = found;
  const looks = table.columns.map(({ kind, width }) =>
    kind === "number" ? "numeric" : width > SHORT ? "long" : null,
  );
  const cell = (tag, text, at) => h(tag, { dir: "auto", class: looks[at] }, text);

  function drawn(row) {
    const cited = isCited(row);
    return h(
      row === nearest ? "tr.sought" : "tr",
      { "aria-current": cited && "true" },
      h("th", { scope: "row" }, row.number, cited && unseen(" (cited)")),
      row.cells.map((text, at) => cell("td", text, at)),
    );
  }

  /** `edge` is the last row shown on that side. */
  function more(label, side, edge) {
    const isEarlier = side === "hasEarlier";
    async function onclick() {
      button.disabled = true;
      const next = await readRows(place, edge.start, REACH).finally(
        () => (button.disabled = false),
      );
      const at = next?.rows.findIndex((row) => JSON.stringify(row) === JSON.stringify(edge)) ?? -1;
      if (at < 0) throw new Error("This document has changed. Close it and open it again.");
      const rows = isEarlier ? next.rows.slice(0, at) : next.rows.slice(at + 1);
      const anchor = isEarlier ? body.firstChild : body.lastChild;
      const { top } = anchor.getBoundingClientRect();
      body[isEarlier ? "prepend" : "append"](...rows.map(drawn));
      edge = rows.at(isEarlier ? 0 : -1);
      button.hidden = !next[side];
      scroller.scrollTop += anchor.getBoundingClientRect().top - top;
      scroller.focus();
    }
    const button = h("button", { onclick, hidden: !found[side] }, label);
    return button;
  }

  const names = table.columns.map(({ name }, at) => cell("th", name, at));
  const body = h("tbody", found.rows.map(drawn));
  const scroller = h(
    "div.grid",
    { tabindex: 0, role: "region", "aria-label": "Rows" },
    more("Show earlier rows", "hasEarlier", found.rows[0]),
    h("table", h("thead", h("tr", h("th", unseen("Row")), names)), body),
    more("Show later rows", "hasLater", found.rows.at(-1)),
  );
  return [words("small", joined(table.caption, counted(table.rowCount, "row"))), scroller];
}
