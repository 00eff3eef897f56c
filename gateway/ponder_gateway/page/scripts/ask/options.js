// Where and how to search: collections, mode and filters.

import { checkbox, field, h, select } from "../dom.js";
import { counted, joined } from "../format.js";

const MODES = {
  agentic: "Reasoning",
  hybrid: "Hybrid search",
  hierarchical: "Best documents first",
  standard: "By meaning",
  keyword: "By keyword",
};
const KINDS = { "": "Everything", document: "Documents", transcript: "Transcripts" };
const PAIR = "[^=,]+=[^,]+";

const listed = (text) =>
  text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);

/** It begins as the `last` run was asked, if any. `read()` gives the fields of a question. */
export function optionsPanel(collections, last) {
  const filter = last?.filter ?? {};
  const text = (values, attributes) => h("input", { value: values?.join(", "), ...attributes });
  const pairs = Object.entries(filter.metadata ?? {}).flatMap(([name, values]) =>
    [values].flat().map((value) => `${name}=${value}`),
  );
  const boxes = collections.map(({ name }) =>
    checkbox(name, { value: name, checked: filter.collections?.includes(name) }),
  );
  const mode = select(MODES, last?.mode ?? "agentic");
  const kind = select(KINDS, filter.sourceType ?? "");
  const documents = text(filter.documentIds, { placeholder: "handbook.pdf" });
  const recordings = text(filter.recordingIds, { placeholder: "weekly-12" });
  const metadata = text(pairs, {
    placeholder: "team=billing",
    pattern: `${PAIR}(,${PAIR})*`,
    title: "Write each as name=value, with commas between them.",
  });

  function read() {
    const chosen = boxes.filter(({ control }) => control.checked);
    const some = (values) => (values.length ? values : undefined);
    const wanted = new Map();
    for (const pair of listed(metadata.value)) {
      const [name, value] = pair.split(/\s*=\s*(.*)/s);
      wanted.set(name, [...(wanted.get(name) ?? []), value]);
    }
    return {
      mode: mode.value,
      rerank: true, // Which also makes the scores mean the same in every mode.
      collections: some(chosen.map(({ control }) => control.value)) ?? ["*"],
      sourceType: kind.value || undefined,
      documentIds: some(listed(documents.value)),
      recordingIds: some(listed(recordings.value)),
      metadata: wanted.size ? Object.fromEntries(wanted) : undefined,
    };
  }

  function describe() {
    const { mode: chosen, rerank, collections: names, ...filters } = read();
    const count = Object.values(filters).filter(Boolean).length;
    const where = names[0] === "*" ? "All collections" : names.join(", ");
    return joined(MODES[chosen], where, count && counted(count, "filter"));
  }

  const element = h(
    "div.options",
    { hidden: true },
    h("fieldset", h("legend", "Collections (all, if none is ticked)"), h("div.row", boxes)),
    field("Mode", mode),
    field("Kind of source", kind),
    field("Document ids", documents),
    field("Recording ids", recordings),
    field("Metadata", metadata),
  );
  return { element, read, describe };
}
