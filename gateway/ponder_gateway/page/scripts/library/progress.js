// The files being added, each with its progress or its outcome.

import { path } from "../api.js";
import { fill, h, unseen, withCommands, words } from "../dom.js";
import { counted, joined } from "../format.js";
import { icon, iconButton } from "../icons.js";
import { dismiss, isPending, replaceWith, uploadEvents, uploadsTo } from "./uploads.js";

const NOTES_SHOWN = 3;
// Once all have ended, those that need a look come first.
const ORDER = ["failed", "both", "done", "skipped"];
const ICONS = { done: "check", failed: "warning", both: "copy", skipped: "close" };

export function uploadProgress(collection, signal) {
  const summary = h("p", { role: "status" });
  const next = h("a.button.primary", { href: path`#/ask/${collection}` }, "Ask a question");
  const beside = () => uploadsTo(collection).filter(mayReplace);
  const close = iconButton("close", "Dismiss", () => dismiss(collection));
  const replaceAll = h("button", { onclick: () => replaceWith(beside()) }, "Replace all");
  const list = h("ul", { tabindex: 0, "aria-label": "Files" });
  const element = h(
    "section.uploads",
    { "aria-label": "Uploads" },
    h("div.row", summary, h("div.row", replaceAll, next, close)),
    list,
  );
  let frame;

  function show() {
    const uploads = uploadsTo(collection);
    const count = (wanted) => uploads.filter(({ state }) => state === wanted).length;
    const [failed, both, done, skipped] = ORDER.map(count);
    const busy = uploads.some(isPending);
    const told = busy
      ? `Adding ${counted(uploads.length - skipped, "file")}: ${done + both + failed} finished`
      : joined(
          `${counted(done + both, "file")} ready`,
          both && `${both} kept beside another of the same name`,
          failed && `${failed} failed`,
          skipped && `${skipped} skipped`,
        );
    if (summary.textContent !== told) fill(summary, told);
    element.hidden = !uploads.length;
    next.hidden = busy || !(done + both);
    replaceAll.hidden = busy || beside().length < 2;
    close.hidden = busy;
    const inOrder = (one, other) => ORDER.indexOf(one.state) - ORDER.indexOf(other.state);
    const focused = [...list.children].findIndex((item) => item.contains(document.activeElement));
    fill(list, (busy ? uploads : uploads.toSorted(inOrder)).map(row));
    // Progress must not take the keyboard away from a Cancel button.
    if (busy) list.children[focused]?.querySelector("button")?.focus();
  }

  function showSoon() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(show);
  }

  uploadEvents.addEventListener("progress", showSoon, { signal });
  show();
  return element;
}

// After a reload, the page no longer has the file.
const mayReplace = ({ state, file }) => state === "both" && Boolean(file);

const cancelButton = ({ name, cancel }) =>
  h("button", { onclick: cancel }, "Cancel", unseen(` ${name}`));

function row(upload) {
  const { name, state, status, share, notes } = upload;
  const unshown = notes.length - NOTES_SHOWN;
  const said = [...notes.slice(0, NOTES_SHOWN), unshown > 0 && `And ${unshown} more.`];
  return h(
    `li.${state}`,
    icon(ICONS[state] ?? "document"),
    h(
      "div",
      words("b", name),
      said.map((note) => note && words("small", withCommands(note))),
    ),
    state === "busy" && h("progress", { value: share, "aria-label": name }),
    h("span.muted", status),
    isPending(upload) && upload.cancel && cancelButton(upload),
    mayReplace(upload) &&
      h("button", { onclick: () => replaceWith([upload]) }, "Replace", unseen(` ${name}`)),
  );
}
