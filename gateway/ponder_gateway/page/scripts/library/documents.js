// The documents of one collection.

import { mayWrite, path, post } from "../api.js";
import { h, withCommands, words } from "../dom.js";
import { DATE_SOURCES, clock, counted, day, joined, shortPath, titleOf, when } from "../format.js";
import { iconButton } from "../icons.js";
import { listing } from "../lists/listing.js";
import { openReader } from "../reader.js";
import { editReaders, lockOf, mayShare, readersSaid } from "./readers.js";

const ORDERS = {
  "": "By path",
  title: "By title",
  date: "By date",
  newest: "Last indexed",
  oldest: "First indexed",
};
const CONSEQUENCE =
  "No search will find what is deleted, and past answers that drew on it are hidden.";

/** `onchange` is called when one has been deleted, or given other readers. */
export function documentList(collection, onchange, signal) {
  function entryOf(document, drop) {
    const { id, source, date, readers, warnings = [] } = document;
    const title = titleOf(document);
    const read = () => openReader({ documentId: id, collection, title, source, date });
    const share = () => {
      const url = path`api/documents/${id}/readers`;
      const everyone = `Whoever can read ${collection}`;
      editReaders({ readers, label: title, everyone, url, query: { collection } }, onchange);
    };
    const named = [
      words("b", title),
      h("small", { dir: "auto", title: id }, factsOf(document)),
      warnings.map((warning) => h("small.caution", withCommands(warning))),
    ];
    const entry = {
      key: id,
      title,
      detail: joined(source && !id.startsWith(source) && source, id),
      content: [
        h("button.quiet.named", { onclick: read }, named),
        mayShare() && iconButton(lockOf(readers), `Who can read ${title}`, share),
        mayWrite() && iconButton("bin", `Delete ${title}`, () => drop([entry])),
      ],
    };
    return entry;
  }

  const deletion = {
    consequence: CONSEQUENCE,
    purgeable: true,
    remove: (ids, agreed) => post("api/documents/delete", { collection, ids, ...agreed }),
    ondeleted: onchange,
  };

  return listing(
    {
      url: "api/documents",
      query: { collection },
      noun: "document",
      placeholder: "Search titles and paths",
      choices: { order: { label: "Order", options: ORDERS } },
      entriesOf: (page, drop) => page.documents.map((document) => entryOf(document, drop)),
      empty: "Nothing here yet.",
      deletion: mayWrite() && deletion,
    },
    signal,
  );
}

function factsOf(document) {
  const { id, readers, date, dateSource, recording, passageCount, updatedAt } = document;
  return joined(
    readers && readersSaid(readers),
    id !== titleOf(document) && shortPath(id),
    date && `dated ${day(date)} ${DATE_SOURCES[dateSource]}`,
    recording && recordingSaid(recording),
    !recording?.captionsId && counted(passageCount, "passage"),
    `indexed ${when(updatedAt)}`,
  );
}

function recordingSaid({ video, durationMs, captionsId }) {
  const kind = video ? "video" : "audio";
  return joined(
    durationMs ? `${clock(durationMs)} of ${kind}` : kind,
    captionsId && `captioned by ${captionsId.split("/").pop()}`,
  );
}
