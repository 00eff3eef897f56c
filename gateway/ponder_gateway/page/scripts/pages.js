// The pages of a PDF or a scan as they look, with the cited words marked on them.

import { post } from "./api.js";
import { fill, h } from "./dom.js";
import { fileOf } from "./format.js";
import { failure, notice } from "./notices.js";

export const hasPages = (place) => /\.(pdf|png|jpe?g|tiff?|webp|bmp)$/i.test(fileOf(place));

/** `onFailure` is called instead if not even the first can be shown. */
export function pagesOf({ documentId, collection, page: cited = 1 }, quote, onFailure) {
  const sheet = h("div", h("p.muted", "Opening…"));
  const position = h("span.muted", { role: "status" });
  const back = h("button", { disabled: true, onclick: () => turnTo(wanted - 1) }, "Previous page");
  const on = h("button", { disabled: true, onclick: () => turnTo(wanted + 1) }, "Next page");
  const controls = h("div.row.turning", { hidden: true }, back, position, on);
  let wanted;
  let opened = false;

  async function turnTo(page) {
    wanted = page;
    // A sentence is cited by the page on which it starts.
    const marked = page === cited || page === cited + 1 ? quote : undefined;
    let view;
    try {
      view = await post("api/pages/view", { documentId, collection, page, quote: marked });
    } catch (error) {
      return opened ? fill(sheet, failure(error)) : onFailure();
    }
    if (page !== wanted) return;
    opened = true;
    const image = h("img", { src: view.image, alt: `Page ${page}` });
    const unmarked = quote && page === cited && !view.marks.length;
    fill(
      sheet,
      unmarked && notice("warning", h("p", "The quoted words were not found on this page.")),
      h("div.sheet", image, view.marks.map(markAt)),
    );
    fill(position, `Page ${page} of ${view.pages}`);
    back.disabled = page === 1;
    on.disabled = page === view.pages;
    controls.hidden = view.pages === 1;
    await image.decode();
    (sheet.querySelector("mark") ?? image).scrollIntoView({
      block: view.marks.length ? "center" : "start",
    });
  }

  turnTo(cited);
  return h("div.pages", controls, sheet);
}

const markAt = ({ left, top, right, bottom }) =>
  h("mark", { "--left": left, "--top": top, "--right": right, "--bottom": bottom });
