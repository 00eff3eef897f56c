// The file that a document was read from.

import { download, path, request } from "./api.js";
import { h } from "./dom.js";
import { fileOf } from "./format.js";
import { icon } from "./icons.js";
import { toast } from "./notices.js";

export const isPdf = (place) => /\.pdf$/i.test(fileOf(place));

export function originalLink({ documentId, collection, source, page }) {
  const url = path`api/documents/${documentId}/file?collection=${collection}`;
  if (!isPdf({ documentId, source })) {
    const onclick = () => download(url).catch(explain);
    return h("button.quiet", { onclick }, icon("download"), "Original");
  }
  const label = [icon("away"), page ? `PDF, page ${page}` : "PDF"];
  const place = page ? `#page=${page}` : "";
  return h("button.quiet", { onclick: () => openPdf(url, place) }, label);
}

/** A plain link could not send the key, and would show a refusal as JSON. */
async function openPdf(url, place) {
  const tab = window.open(); // Now, while it still counts as the user's click.
  if (!tab) throw new Error("The browser blocked the new tab. Allow pop-ups for this page.");
  try {
    // Typed here, since a blob of any other type could run with this page's origin.
    const pdf = new Blob([await (await request(url)).blob()], { type: "application/pdf" });
    tab.location = URL.createObjectURL(pdf) + place;
  } catch (error) {
    tab.close();
    explain(error);
  }
}

function explain(error) {
  if (error.status !== 404) throw error;
  toast("This document is no longer in the library.");
}
