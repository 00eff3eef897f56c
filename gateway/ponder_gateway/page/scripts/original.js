// The file that a document was read from.

import { download, me, path, request } from "./api.js";
import { h } from "./dom.js";
import { fileOf } from "./format.js";
import { icon } from "./icons.js";

export const isPdf = (place) => /\.pdf$/i.test(fileOf(place));

export function originalLink({ documentId, collection, source, page }) {
  const url = path`api/documents/${documentId}/file?collection=${collection}`;
  if (!isPdf({ documentId, source })) {
    return h("button.quiet", { onclick: () => download(url) }, icon("download"), "Original");
  }
  const label = [icon("away"), page ? `PDF, page ${page}` : "PDF"];
  const place = page ? `#page=${page}` : "";
  if (!me.keysRequired) return h("a.button.quiet", { href: url + place, target: "_blank" }, label);
  return h("button.quiet", { onclick: () => openPdf(url, place) }, label);
}

async function openPdf(url, place) {
  const tab = window.open(); // Now, while it still counts as the user's click.
  if (!tab) throw new Error("The browser blocked the new tab. Allow pop-ups for this page.");
  try {
    // Typed here, since a blob of any other type could run with this page's origin.
    const pdf = new Blob([await (await request(url)).blob()], { type: "application/pdf" });
    tab.location = URL.createObjectURL(pdf) + place;
  } catch (error) {
    tab.close();
    throw error;
  }
}
