// The files being added, each with its progress or its outcome.

import { fill, h, words } from "../dom.js";
import { counted, joined } from "../format.js";
import { icon } from "../icons.js";
import { isPending, uploadEvents, uploads } from "./uploads.js";

const NOTES_SHOWN = 3;

export function uploadProgress(signal) {
  const summary = h("p", { role: "status" });
  const next = h("a.button.primary", { href: "#/" }, "Ask a question");
  const list = h("ul", { tabindex: 0, "aria-label": "Files" });
  const element = h(
    "section.uploads",
    { "aria-label": "Uploads" },
    h("div.row", summary, next),
    list,
  );
  let frame;

  function show() {
    const count = (wanted) => uploads.filter(({ state }) => state === wanted).length;
    const [done, failed] = [count("done"), count("failed")];
    const busy = uploads.some(isPending);
    const told = busy
      ? `Adding ${counted(uploads.length, "file")}: ${done + failed} finished`
      : joined(`${counted(done, "file")} ready`, failed && `${failed} failed`);
    if (summary.textContent !== told) fill(summary, told);
    element.hidden = !uploads.length;
    next.hidden = busy || !done;
    const failedFirst = (one, other) => (other.state === "failed") - (one.state === "failed");
    fill(list, (busy ? uploads : uploads.toSorted(failedFirst)).map(row));
  }

  function showSoon() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(show);
  }

  uploadEvents.addEventListener("progress", showSoon, { signal });
  show();
  return element;
}

function row({ name, state, status, share, notes }) {
  const unshown = notes.length - NOTES_SHOWN;
  const said = [...notes.slice(0, NOTES_SHOWN), unshown > 0 && `And ${unshown} more.`];
  return h(
    `li.${state}`,
    icon({ done: "check", failed: "warning" }[state] ?? "document"),
    h(
      "div",
      words("b", name),
      said.map((note) => note && words("small", note)),
    ),
    state === "busy" && h("progress", { value: share, "aria-label": name }),
    h("span.muted", status),
  );
}
