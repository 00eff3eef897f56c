// A document, opened beside the answer at the words that were cited.

import { get, path } from "./api.js";
import { fill, h, words } from "./dom.js";
import { joined, memberOf, placeOf, shortPath, titleOf, unitsAt } from "./format.js";
import { iconButton } from "./icons.js";
import { failure, notice, showDialog } from "./notices.js";
import { originalLink } from "./original.js";
import { hasPages, pagesOf } from "./pages.js";
import { addressOf } from "./sources/link.js";
import { gridOf } from "./tables/grid.js";
import { isRow } from "./tables/rows.js";
import { glimpseOf, textDrawer } from "./text.js";
import { documentOf, playerOf } from "./transcript/player.js";
import { isSpoken, transcriptOf } from "./transcript/view.js";

// Characters shown on each side at a time. Laying out a whole book would stall the page.
const STRETCH = 20_000;

/**
 * `place` is a citation, a passage, or only a `documentId` and its `collection`. `quote` is what
 * should stand between its `start` and `end`. `play` starts its recording there.
 */
export function openReader(place, { quote, play } = {}) {
  const onclick = (event) => event.target === dialog && dialog.close();
  const dialog = showDialog(h("dialog.reader", { "aria-label": "Document", onclick }));
  dialog.addEventListener("close", () => dialog.player?.release());
  closeOnBack(dialog);
  show(dialog, place, quote, play);
}

/** On a phone it fills the screen, so Back is expected to lead to what lies beneath. */
function closeOnBack(dialog) {
  const close = () => dialog.close();
  if (!history.state?.reading) history.pushState({ reading: true }, "");
  addEventListener("popstate", close);
  dialog.addEventListener("close", () => {
    removeEventListener("popstate", close);
    if (history.state?.reading) history.back();
  });
}

export async function openPassage(id) {
  const { passage } = await get(path`api/passages/${id}/related`);
  openReader(placeOfPassage(passage), { quote: passage.text });
}

const placeOfPassage = (passage) => ({ ...passage, passageId: passage.id });

async function show(dialog, place, quote, play) {
  dialog.player?.release();
  const page = h("div.page", { tabindex: 0 });
  const related = h("aside", { "aria-label": "Other passages" });
  const other = h("button.quiet", { hidden: !hasPages(place) });
  const address = h("small", addressOf(place));
  const header = h(
    "header",
    h(
      "div.named",
      words("h2", titleOf(place)),
      words("small", joined(placeOf(place), memberOf(place), shortPath(place.source))),
      address,
    ),
    other,
    originalLink(place),
    iconButton("close", "Close", () => dialog.close()),
  );
  const changed = place.changed && warning("This document has changed since it was quoted.");
  fill(dialog, header, changed && h("div", changed), page, related);
  page.focus();

  function showPages() {
    fill(other, "Show text").onclick = showText;
    fill(page, pagesOf(place, quote, showText));
  }

  function opening() {
    const shown = h("div", h("p.muted", "Opening…"));
    fill(page, shown);
    return shown;
  }

  async function showGrid() {
    fill(other, "Show text").onclick = showText;
    const shown = opening();
    const grid = await gridOf(place, quote).catch(failure);
    if (!shown.isConnected) return;
    other.hidden = !grid;
    if (!grid) return showText();
    fill(shown, grid);
    shown.querySelector(".sought")?.scrollIntoView({ block: "center", inline: "start" });
    shown.querySelector(".grid")?.focus();
  }

  async function showText() {
    if (hasPages(place)) fill(other, "Show page").onclick = showPages;
    else fill(other, "Show table").onclick = showGrid;
    const shown = opening();
    const { document, error } = await wordsOf(place);
    if (!shown.isConnected) return;
    if (!place.url && document) fill(address, addressOf(document));
    const player = document?.recording && addPlayer(document);
    const setting = { player, scroller: page };
    fill(shown, error ? failure(error) : textOf(document, place, quote, setting));
    shown.querySelector("mark")?.scrollIntoView({ block: "center" });
  }

  function addPlayer(document) {
    const player = (dialog.player = playerOf(document, { startMs: place.startMs, play }));
    page.before(player.element);
    page.onkeydown = (event) => {
      if (event.key !== " " || event.target !== page) return;
      event.preventDefault();
      player.toggle();
    };
    return player;
  }

  await (hasPages(place) ? showPages : showGrid)();
  const go = (passage) => show(dialog, placeOfPassage(passage), passage.text);
  if (place.passageId) fill(related, await relatedLinks(place.passageId, go));
}

const warning = (sentence) => notice("warning", h("p", sentence));

/** A recording's words may be those of a caption file beside it. */
async function wordsOf(place) {
  try {
    const own = await documentOf(place);
    const documentId = !own.text && own.recording?.captionsId;
    return { document: documentId ? await documentOf({ ...place, documentId }) : own };
  } catch (error) {
    const gone = new Error("This document is no longer in the library. Its quote is on the card.");
    return { error: error.status === 404 ? gone : error };
  }
}

function textOf(document, place, quote, setting) {
  if (!document.text) return h("p.muted", "It has not been transcribed yet.");
  const { span, caveat } = find(document, place, quote);
  const shown = isSpoken(document)
    ? transcriptOf(document, span, setting)
    : stretchAround(document, span);
  return [caveat && h("div.pinned", warning(caveat)), shown];
}

/** Where the quote now stands, and what to say if it is not there as it was. */
function find({ text, outline }, place, quote) {
  if (!quote) return { span: [0, 0] };
  const [cited] = unitsAt(text, [place.start]);
  const start = text.startsWith(quote, cited) ? cited : text.indexOf(quote);
  if (start >= 0) return { span: [start, start + quote.length] };
  const said = place.changed
    ? "It no longer has the words that were quoted."
    : "Ponder has read this file again since it was quoted, and now words this place otherwise.";
  // The row that is most like another is still a different record.
  const blocks = isRow({ ...place, quote }) ? [] : outline?.blocks;
  const [from, to] = nearestBlock(text, blocks ?? [], quote);
  const near = to > from ? " The closest words are marked." : "";
  return { span: [from, to], caveat: said + near };
}

/** The offsets of the block that is most like the quote, if they share half their words. */
function nearestBlock(text, blocks, quote) {
  const wordsIn = (some) => new Set(some.toLowerCase().match(/[\p{L}\p{N}]+/gu));
  const wanted = wordsIn(quote);
  const edges = unitsAt(
    text,
    blocks.flatMap(({ start, end }) => [start, end]),
  );
  let [best, span] = [0.5, [0, 0]];
  for (let at = 0; at < edges.length; at += 2) {
    const own = wordsIn(text.slice(edges[at], edges[at + 1]));
    const shared = [...own].filter((word) => wanted.has(word)).length;
    const likeness = (2 * shared) / (own.size + wanted.size);
    if (likeness > best) [best, span] = [likeness, edges.slice(at, at + 2)];
  }
  return span;
}

function stretchAround(document, marked) {
  const [{ length }, draw] = [document.text, textDrawer(document)];
  const text = h("div.text");
  const earlier = h("button", { onclick: growBefore }, "Show earlier text");
  const later = h("button", { onclick: growAfter }, "Show later text");
  let [start, end] = [marked[0] - STRETCH, marked[1] + STRETCH].map(edgeNear);

  function growBefore() {
    const to = start;
    start = edgeNear(start - STRETCH);
    text.prepend(stretch(start, to));
  }

  function growAfter() {
    const from = end;
    end = edgeNear(end + STRETCH);
    text.append(stretch(from, end));
  }

  /** The start of a line, where one is near, so that no row of a table is cut in two. */
  function edgeNear(at) {
    if (at <= 0 || at >= length) return at <= 0 ? 0 : length;
    return at + document.text.slice(at, at + STRETCH / 2).indexOf("\n") + 1;
  }

  function stretch(from, to) {
    [earlier.hidden, later.hidden] = [start === 0, end === length];
    return h("span", draw(from, to, marked));
  }

  return [earlier, fill(text, stretch(start, end)), later];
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
    const content = [words("b", name), words("small", glimpseOf(passage.text, passage))];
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
