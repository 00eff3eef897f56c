// The address that a source brought a document from.

import { h } from "../dom.js";

/** Only the web's become links. An object's or a file's is text, to be copied. */
export function addressOf({ url }) {
  if (!/^https?:\/\//i.test(url ?? "")) return url;
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, url);
}
