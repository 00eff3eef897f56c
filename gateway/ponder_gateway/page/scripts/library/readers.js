// Who may read a collection or a document.

import { mayWrite, me, request } from "../api.js";
import { field, fill, h, words } from "../dom.js";
import { announce, failure, showDialog } from "../notices.js";

// Without keys there is only one user.
export const mayShare = () => mayWrite() && me.keysRequired;

export const lockOf = (readers) => (readers ? "lock" : "unlocked");

export const readersSaid = (readers) => `Only ${readers.join(", ") || "admins"}`;

/** `everyone` says what no list means here. `saved` is called once the change holds. */
export function editReaders({ label, readers, everyone, url, query }, saved) {
  const own = me.user ? [`user:${me.user}`] : [];
  const list = h("textarea", { rows: 4, spellcheck: "false" }, (readers ?? own).join("\n"));
  const hint = "One a line, as user:NAME or group:NAME. Admins can always read it.";
  const named = field("Readers", list, hint);
  const problem = h("div");

  function choice(text, restricts) {
    const onchange = () => (named.hidden = !restricts);
    const checked = restricts === Boolean(readers);
    return h("label.check", h("input", { type: "radio", name: "who", checked, onchange }), text);
  }

  async function save(event) {
    event.preventDefault();
    const lines = list.value.split("\n").map((line) => line.trim());
    const json = { readers: named.hidden ? null : lines.filter(Boolean) };
    try {
      await request(url, { method: "PUT", query, json });
    } catch (error) {
      return fill(problem, failure(error));
    }
    dialog.close();
    announce(`Saved who can read ${label}`);
    await saved();
  }

  named.hidden = !readers;
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = h(
    "form.stack.readers",
    { onsubmit: save },
    h("h2", "Who can read ", words("bdi", `“${label}”`), "?"),
    h("div", choice(everyone, false), choice("Only certain people", true)),
    named,
    problem,
    h("div.row.end", cancel, h("button.primary", "Save")),
  );
  const dialog = showDialog(h("dialog.box", { "aria-label": "Who can read" }, form));
}
