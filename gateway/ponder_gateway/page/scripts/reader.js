// A document, opened beside the answer at the words that were cited.

import { get, path } from "./api.js";
import { fill, h, words } from "./dom.js";
import { joined, placeOf, titleOf, unitsAt } from "./format.js";
import { iconButton } from "./icons.js";
import { failure, notice, showDialog } from "./notices.js";
import { originalLink } from "./original.js";

// Characters shown on each side at a time. Laying out a whole book would stall the page.
const STRETCH = 20_000;

/**
 * `place` is a citation, a passage, or only a `documentId` and its `collection`. `quote` is what
 * should stand between its `start` and `end`.
 */
export function openReader(place, { quote } = {}) {
  const onclick = (event) => event.target === dialog && dialog.close();
  const dialog = showDialog(h("dialog.reader", { "aria-label": "Document", onclick }));
  show(dialog, place, quote);
}

export async function openPassage(id) {
  const { passage } = await get(path`api/passages/${id}/related`);
  openReader(placeOfPassage(passage), { quote: passage.text });
}

const placeOfPassage = (passage) => ({ ...passage, passageId: passage.id });

async function show(dialog, place, quote) {
  const page = h("div.page", { tabindex: 0 }, h("p.muted", "Opening…"));
  const related = h("aside", { "aria-label": "Other passages" });
  const header = h(
    "header",
    h(
      "div.named",
      words("h2", titleOf(place)),
      words("small", joined(placeOf(place), place.source)),
    ),
    originalLink(place),
    iconButton("close", "Close", () => dialog.close()),
  );
  fill(dialog, header, page, related);
  page.focus();
  try {
    const { documentId, collection } = place;
    const { text } = await get(path`api/documents/${documentId}`, { collection });
    fill(page, withQuoteMarked(text, place, quote));
    page.querySelector("mark")?.scrollIntoView({ block: "center" });
  } catch (error) {
    const gone = new Error("This document is no longer in the library. Its quote is on the card.");
    fill(page, failure(error.status === 404 ? gone : error));
  }
  const go = (passage) => show(dialog, placeOfPassage(passage), passage.text);
  if (place.passageId) fill(related, await relatedLinks(place.passageId, go));
}

function withQuoteMarked(text, place, quote) {
  if (!quote) return stretchAround(text, 0, 0);
  const [cited] = unitsAt(text, [place.start]);
  const start = text.startsWith(quote, cited) ? cited : text.indexOf(quote);
  if (start >= 0) return stretchAround(text, start, start + quote.length);
  const changed = "This document has changed, and no longer has the words that were quoted.";
  return [notice("warning", h("p", changed)), stretchAround(text, 0, 0)];
}

function stretchAround(text, start, end) {
  const [before, after] = [new Text(), new Text()];
  const earlier = h("button", { onclick: growBefore }, "Show earlier text");
  const later = h("button", { onclick: growAfter }, "Show later text");

  function growBefore() {
    const from = Math.max(0, start - before.length - STRETCH);
    before.data = text.slice(from, start);
    earlier.hidden = from === 0;
  }

  function growAfter() {
    after.data = text.slice(end, end + after.length + STRETCH);
    later.hidden = end + after.length === text.length;
  }

  growBefore();
  growAfter();
  const mark = end > start && h("mark", text.slice(start, end));
  return [earlier, h("div.text", before, mark, after), later];
}

async function relatedLinks(passageId, go) {
  let found;
  try {
    found = await get(path`api/passages/${passageId}/related`);
  } catch (error) {
    return error.status !== 404 && failure(error); // A changed document has other passages.
  }
  const step = (label, passage) =>
    h("button", { disabled: !passage, onclick: () => go(passage) }, label);
  const similar = found.similar.map((passage) => {
    const name = joined(titleOf(passage), placeOf(passage));
    const content = [words("b", name), words("small", passage.text)];
    return h("li", h("button.quiet.named", { onclick: () => go(passage) }, content));
  });
  return [
    h(
      "div.row",
      step("Previous passage", found.before.at(-1)),
      step("Next passage", found.after[0]),
    ),
    similar.length > 0 && h("details", h("summary", "Related passages"), h("ul", similar)),
  ];
}
