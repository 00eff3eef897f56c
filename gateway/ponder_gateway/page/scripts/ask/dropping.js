// Where files go when they are dropped outside the library.

import { get } from "../api.js";
import { field, h, select } from "../dom.js";
import { showDialog } from "../notices.js";

const DEFAULT = "default";

// Gives the collections that the conversation on show searches.
let searched;

export function offerForDrops(collections, signal) {
  if (signal.aborted) return;
  searched = collections;
  signal.addEventListener("abort", () => (searched = undefined));
}

/** The one that is being searched. Of several, the user chooses: undefined if they cancel. */
export async function collectionForDrop() {
  const wanted = searched?.() ?? ["*"];
  const all = (await get("api/collections")).collections.map(({ name }) => name);
  const names = wanted.includes("*") ? all : wanted;
  // Adding to one that is gone would make it anew, open to everyone.
  if (!names.every((name) => all.includes(name))) return choose(all.length ? all : [DEFAULT]);
  return names.length > 1 ? choose(names) : (names[0] ?? DEFAULT);
}

function choose(names) {
  const choice = select(Object.fromEntries(names.map((name) => [name, name])), DEFAULT);
  const form = h(
    "form.stack",
    { method: "dialog" },
    h("h2", "Add to which collection?"),
    field("Collection", choice),
    h("div.row.end", h("button", "Cancel"), h("button.primary", { value: "add" }, "Add")),
  );
  const dialog = showDialog(h("dialog.box", { "aria-label": "Choose a collection" }, form));
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue ? choice.value : undefined));
  });
}
