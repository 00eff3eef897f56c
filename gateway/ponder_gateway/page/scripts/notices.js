// Telling the user things, and asking before something is lost.

import { checkbox, h, withCommands, words } from "./dom.js";
import { icon } from "./icons.js";

const TOAST_MS = 8000;

/** For screen readers alone. */
export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

export function toast(text) {
  const toasts = document.getElementById("toasts");
  const item = words("p", withCommands(text));
  toasts.append(item);
  toasts.togglePopover(false); // Shown afresh, it comes above any open dialog.
  toasts.showPopover();
  setTimeout(() => item.remove(), TOAST_MS);
}

/** `tone` is `warning` or `failure`. */
export const notice = (tone, ...content) =>
  h(`div.notice.${tone}`, icon("warning"), h("div", content));

/** `remedy` is a button that may put it right. */
export const failure = (error, remedy) =>
  notice("failure", h("p", { role: "alert" }, withCommands(error.message)), remedy);

/** Shows a dialog, which removes itself when it closes. */
export function showDialog(dialog) {
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Resolves to `{purge}` if the user agrees, and to null if not. With `items`, each a `title` and
 * its `detail`, `name` says how many they are.
 */
export function confirmDeletion(name, consequence, { purgeable = false, items } = {}) {
  const item = ({ title, detail }) =>
    h("li", words("b", title), detail !== title && words("small", detail));
  const form = h(
    "form.stack",
    { method: "dialog" },
    h("h2", "Delete ", items ? name : words("bdi", `“${name}”`), "?"),
    items && h("ul.doomed", { tabindex: 0, "aria-label": "To be deleted" }, items.map(item)),
    h("p", consequence),
    purgeable && checkbox("Also erase the words from past answers", { name: "purge" }),
    h(
      "div.row.end",
      h("button", { autofocus: true }, "Keep"),
      h("button.danger", { value: "delete" }, "Delete"),
    ),
  );
  const dialog = showDialog(h("dialog.box", { "aria-label": "Confirm deletion" }, form));
  return new Promise((resolve) => {
    dialog.addEventListener("close", () =>
      resolve(dialog.returnValue ? { purge: new FormData(form).has("purge") } : null),
    );
  });
}
