// The library: adding files, and what each collection holds.

import { get, mayWrite, me, path, remove, request } from "../api.js";
import { collectionForDrop } from "../ask/dropping.js";
import { field, fill, h, pageHeading, tab, tabBar, words } from "../dom.js";
import { counted, joined, number } from "../format.js";
import { icon } from "../icons.js";
import { announce, confirmDeletion, failure, showDialog, toast } from "../notices.js";
import { documentList } from "./documents.js";
import { chosenFiles, droppedFiles } from "./picking.js";
import { uploadProgress } from "./progress.js";
import { editReaders, lockOf, mayShare, readersSaid } from "./readers.js";
import { upload, uploadEvents } from "./uploads.js";

const DEFAULT = "default";
const WATCH_MS = 5000;

// The collection on show. Files that are dropped on the library go there.
let current;

export async function libraryView(name, signal) {
  const { collections } = await get("api/collections");
  name ||= (collections.find((one) => one.name === DEFAULT) ?? collections[0])?.name ?? DEFAULT;
  const tabs = tabBar("Collections");
  const summary = h("div.row.apart");
  const list = await documentList(name, refresh, signal);
  let shown;

  function show(known) {
    shown = JSON.stringify(known);
    const held = known.find((collection) => collection.name === name);
    const all = held ? known : [...known, { name, documentCount: 0 }];
    fill(
      tabs,
      all.map((collection) => collectionTab(collection, name)),
    );
    fill(summary, summaryOf(held ?? { name, isNew: true }, refresh));
  }

  async function refresh() {
    const [now] = await Promise.all([get("api/collections"), list.refresh()]);
    show(now.collections);
  }

  /** Sources and colleagues fill the library too. */
  async function watch() {
    if (signal.aborted) return clearInterval(watching);
    if (document.hidden || document.querySelector("dialog[open]")) return;
    const now = await get("api/collections").catch(() => null);
    if (now && !signal.aborted && JSON.stringify(now.collections) !== shown) await refresh();
  }

  const watching = setInterval(watch, WATCH_MS);
  show(collections);
  if (!signal.aborted) current = name;
  uploadEvents.addEventListener("indexed", refresh, { signal });
  const create = h("button", { onclick: nameCollection }, icon("plus"), "New collection");
  return h(
    "div.view.stack",
    { onshown: list.onshown },
    pageHeading("Library", mayWrite() && create),
    tabs,
    mayWrite() && dropZone(name),
    uploadProgress(name, signal),
    summary,
    list.element,
  );
}

/** Files may be dropped anywhere on the page, in any view. */
export function acceptDrops() {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const showTarget = (shown) => document.body.classList.toggle("dragging", shown);
  addEventListener("dragleave", (event) => event.relatedTarget || showTarget(false));
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault(); // Or the browser would leave the page to show the file.
    if (mayWrite()) showTarget(true);
    else event.dataTransfer.dropEffect = "none";
  });
  addEventListener("drop", async (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    if (!mayWrite()) return;
    showTarget(false);
    const files = await droppedFiles(event.dataTransfer);
    const collection = location.hash.startsWith("#/library") ? current : await collectionForDrop();
    if (!collection) return;
    add(files, collection);
    location.hash = path`#/library/${collection}`;
  });
}

function add(files, collection) {
  if (files.length) upload(files, collection);
  else toast("There are no files in that folder.");
}

function collectionTab({ name, documentCount }, chosen) {
  return tab(path`#/library/${name}`, name === chosen, name, h("small", number(documentCount)));
}

function dropZone(collection) {
  function picker(label, attributes) {
    const input = h("input", { type: "file", hidden: true, ...attributes });
    input.addEventListener("change", async () => {
      const files = chosenFiles(input);
      input.value = "";
      add(await files, collection);
    });
    return [h("button", { onclick: () => input.click() }, label), input];
  }

  return h(
    "div.drop-zone",
    icon("upload"),
    h("p", "Drop files or folders here"),
    h("small", "PDFs, scans, Office files, mail, web pages, text, code, recordings, captions and archives"),
    h(
      "div.row",
      picker("Choose files", { multiple: true }),
      picker("Choose a folder", { webkitdirectory: true }),
    ),
  );
}

function summaryOf({ name, documentCount, passageCount, readers, isNew }, refresh) {
  async function drop() {
    const consequence = "Its documents, profile and remembered rewrites go with it.";
    const agreed = await confirmDeletion(name, consequence, { purgeable: true });
    if (!agreed) return;
    await remove(path`api/collections/${name}`, agreed);
    announce(`Deleted ${name}`);
    history.replaceState(null, "", "#/library");
    dispatchEvent(new Event("hashchange"));
  }

  const [url, everyone] = [path`api/collections/${name}/readers`, "The whole organisation"];
  const share = () => editReaders({ label: name, readers, everyone, url }, refresh);
  const sizes = isNew ? [] : [counted(documentCount, "document"), counted(passageCount, "passage")];
  const mayDelete = me.role === "admin" && !isNew;
  // To anyone but an admin, one that is closed to them looks like one that does not exist.
  const isSurelyNew = me.role === "admin" || (mayWrite() && name === DEFAULT);
  const unknown = isSurelyNew ? "New collection" : "No collection of this name is open to you";
  return [
    h("h2.label", joined(...sizes) || unknown),
    h(
      "div.row",
      readers && words("small", readersSaid(readers)),
      documentCount > 0 && h("a.button", { href: path`#/ask/${name}` }, "Ask here"),
      mayShare() && h("button.quiet", { onclick: share }, icon(lockOf(readers)), "Who can read"),
      mayDelete && h("button.quiet", { onclick: drop }, "Delete this collection"),
    ),
  ];
}

function nameCollection() {
  const rule = "Up to 64 letters, digits, hyphens and underscores.";
  const input = h("input", { required: true, pattern: "[A-Za-z0-9_\\-]{1,64}", title: rule });
  const problem = h("div", { hidden: true });

  async function onsubmit(event) {
    event.preventDefault();
    try {
      await request(path`api/collections/${input.value}`, { method: "PUT" });
    } catch (error) {
      fill(problem, failure(error)).hidden = false;
      return;
    }
    history.pushState(null, "", path`#/library/${input.value}`);
    dispatchEvent(new Event("hashchange"));
  }

  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = h(
    "form.stack",
    { onsubmit },
    h("h2", "New collection"),
    field("Name", input, rule),
    problem,
    h("div.row.end", cancel, h("button.primary", "Create")),
  );
  const dialog = showDialog(h("dialog.box", { "aria-label": "New collection" }, form));
}
