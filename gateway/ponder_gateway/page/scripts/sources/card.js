// One source: how it stands, what went wrong, and what can be done with it.

import { path, remove, request } from "../api.js";
import { checkbox, fill, h, withCommands, words } from "../dom.js";
import { counted, joined, number, when } from "../format.js";
import { icon, iconButton } from "../icons.js";
import { readersSaid } from "../library/readers.js";
import { announce, confirmDeletion, notice, showDialog, toast } from "../notices.js";
import { KINDS, editSource } from "./form.js";

const CHANGES = ["added", "replaced", "moved", "dropped"];
const BUSY = { queued: "About to sync…", syncing: "Syncing…" };

/** The element, and `show(source)`. `changed` is called after each thing that is done. */
export function sourceCard(changed) {
  let source;
  const [name, facts, trouble] = [h("div.titled"), h("dl.facts"), h("div.stack")];
  const [failures, skips] = [fileList("could not be read"), fileList("left out")];
  const syncNow = h("button", { onclick: () => sync(false) }, icon("sync"), "Sync now");
  const actions = h(
    "div.row",
    syncNow,
    iconButton("options", "Change", () => editSource(source, changed)),
    iconButton("bin", "Remove", () => confirmRemoval(source, changed)),
  );

  async function sync(dropMissing) {
    await request(path`api/sources/${source.id}/sync`, { method: "POST", query: { dropMissing } });
    announce(`Syncing ${source.address}`);
    await changed();
  }

  async function dropMissing() {
    const files = counted(source.lastSync.missing, "missing file");
    const consequence = "Their documents leave the library. Do this only if they are really gone.";
    if (await confirmDeletion(files, consequence)) await sync(true);
  }

  function show(now) {
    const sayingOf = (each) => String([each?.error, each?.warning, each?.missing]);
    if (sayingOf(now.lastSync) !== sayingOf(source?.lastSync)) {
      fill(trouble, troubleOf(now.lastSync ?? {}, dropMissing));
    }
    source = now;
    const { kind, address, branch, folder, endpoint, collection, readers } = source;
    const details = [KINDS[kind], branch, folder, endpoint, `in ${collection}`];
    details.push(readers && readersSaid(readers));
    fill(name, words("h2", address), words("small", joined(...details)));
    fill(facts, factsOf(source));
    failures.show(source.failures, source.failed);
    skips.show(source.skips, source.skipped);
  }

  failures.element.classList.add("failed");
  const parts = [h("div.row.apart", name, actions), trouble, facts];
  return { element: h("li.stack", parts, failures.element, skips.element), show };
}

function factsOf({ kind, state, documents, lastSync, lastChange, nextSyncAt }) {
  const changes = CHANGES.filter((word) => lastChange?.[word]).map(
    (word) => `${number(lastChange[word])} ${word}`,
  );
  const next = BUSY[state] ?? `${when(nextSyncAt)}${kind === "folder" ? ", or on a change" : ""}`;
  return [
    ["Documents", number(documents)],
    ["Last sync", lastSync ? when(lastSync.endedAt) : "Never"],
    ["Next sync", next],
    ...(lastChange ? [["Last change", joined(when(lastChange.endedAt), changes.join(", "))]] : []),
  ].map(([label, value]) => [h("dt", label), h("dd", value)]);
}

function troubleOf({ error, warning, missing }, dropMissing) {
  const label = `Drop ${counted(missing ?? 0, "missing file")}`;
  const drop = missing > 0 && h("button.link", { onclick: dropMissing }, label);
  return [
    error && notice("failure", words("p", withCommands(error), " Its documents stay.")),
    warning && notice("warning", words("p", withCommands(warning)), drop),
  ];
}

function fileList(fate) {
  const [summary, list] = [h("summary"), h("ul", { tabindex: 0 })];
  const element = h("details", summary, list);
  let shown;

  function show(files, count) {
    element.hidden = count === 0;
    if (shown === (shown = JSON.stringify([files, count]))) return;
    fill(summary, `${number(count)} ${fate}`);
    fill(
      list,
      files.map(({ path: name, reason }) =>
        h("li", words("b", name), words("small", withCommands(reason))),
      ),
      count > files.length && h("li.muted", `And ${number(count - files.length)} more.`),
    );
  }

  return { element, show };
}

function confirmRemoval({ id, address, documents, collection }, changed) {
  const held = `Its ${counted(documents, "document")}`;
  const fate = h("p");

  function say(keeps) {
    const outcome = keeps
      ? `will stay in ${collection}, and no longer be kept current`
      : `will be deleted from ${collection}`;
    fill(fate, `${held} ${outcome}. The originals are not touched.`);
  }

  const onchange = ({ target }) => say(target.checked);
  const form = h(
    "form.stack",
    { method: "dialog" },
    h("h2", "Remove ", words("bdi", `“${address}”`), "?"),
    fate,
    checkbox("Keep its documents", { name: "keep", onchange }),
    h(
      "div.row.end",
      h("button", { autofocus: true }, "Cancel"),
      h("button.danger", { value: "remove" }, "Remove"),
    ),
  );
  say(false);
  const dialog = showDialog(h("dialog.box", { "aria-label": "Remove the source" }, form));
  dialog.addEventListener("close", async () => {
    if (!dialog.returnValue) return;
    const reply = await remove(path`api/sources/${id}`, { keepDocuments: form.keep.checked });
    const { documents: count, kept } = await reply.json();
    toast(`Removed the source, and ${kept ? "kept" : "deleted"} ${counted(count, "document")}.`);
    await changed();
  });
}
