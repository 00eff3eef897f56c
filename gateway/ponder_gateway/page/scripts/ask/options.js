// Where and how to search: collections, mode and filters.

import { get } from "../api.js";
import { checkbox, field, h, select } from "../dom.js";
import { counted, fileNameOf, joined, shortPath } from "../format.js";
import { picker } from "./picker.js";

const SUGGESTED = 8;
const MODES = {
  agentic: "Reasoning",
  hybrid: "Hybrid search",
  hierarchical: "Best documents first",
  standard: "By meaning",
  keyword: "By keyword",
};
const KINDS = { "": "Everything", document: "Documents", transcript: "Transcripts" };
const PAIR = "[^=<>,]+[=<>][^,]+";
const SIGNS = { gt: ">", gte: ">=", lt: "<", lte: "<=" };

const listed = (text) =>
  text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);

/**
 * It begins with the fields of a question. `read()` gives them back, less those that are as the API
 * would take them to be, so that the page and the API answer alike.
 */
export function optionsPanel(collections, filter) {
  const text = (values, attributes) => h("input", { value: values?.join(", "), ...attributes });
  const pairs = Object.entries(filter.metadata ?? {}).flatMap(([name, values]) =>
    [values].flat().flatMap((value) => conditionsOf(name, value)),
  );
  const searched = filter.collections ?? ["default"];
  const ticked = searched.includes("*") ? [] : searched;
  const names = collections.map(({ name }) => name);
  // One that is gone stays ticked, since with none ticked the next question would search them all.
  const boxes = [...new Set([...names, ...ticked])].map((name) =>
    checkbox(names.includes(name) ? name : `${name} (gone)`, {
      value: name,
      checked: ticked.includes(name),
    }),
  );
  const mode = select(MODES, filter.mode ?? "agentic");
  const kind = select(KINDS, filter.sourceType ?? "");
  const documents = picker({
    label: "Documents",
    placeholder: "Title or path",
    given: filter.documentIds,
    nameOf: (id) => fileNameOf(id) || id,
    suggest: (search) => suggestDocuments(searchable(), search),
  });
  const recordings = text(filter.recordingIds, { placeholder: "weekly-12" });
  const metadata = text(pairs, {
    placeholder: "team=billing, year>=2020",
    pattern: `${PAIR}(,${PAIR})*`,
    title: "Write each as name=value or name>=value, with commas between them.",
  });
  const speakers = picker({
    label: "Speakers",
    placeholder: "Name",
    given: filter.speakers,
    suggest: (search) => suggestSpeakers(searchable(), search),
  });
  const [after, before] = [filter.after, filter.before].map((value) =>
    h("input", { type: "date", value, max: "9999-12-31", oninput: checkDays }),
  );

  function checkDays() {
    const crossed = before.value && after.value > before.value;
    before.setCustomValidity(crossed ? "The last day is earlier than the first." : "");
  }

  function within() {
    const chosen = boxes.map(({ control }) => control).filter(({ checked }) => checked);
    return some(chosen.map(({ value }) => value)) ?? ["*"];
  }

  /** Of the collections that it searches, those that hold something. */
  function searchable() {
    const wanted = within();
    const isWanted = (name) => wanted[0] === "*" || wanted.includes(name);
    return collections.filter(({ name, documentCount }) => documentCount && isWanted(name));
  }

  function read() {
    // A box cannot show all that the API takes, such as an empty list, so only an edit counts.
    const edited = (input, asked, parse) =>
      input.value === input.defaultValue ? asked : parse(listed(input.value));
    return {
      mode: mode.value === "agentic" ? undefined : mode.value,
      collections: String(within()) === "default" ? undefined : within(),
      sourceType: kind.value || undefined,
      documentIds: documents.values(),
      recordingIds: edited(recordings, filter.recordingIds, some),
      metadata: edited(metadata, filter.metadata, metadataOf),
      after: after.value || undefined,
      before: before.value || undefined,
      speakers: speakers.values(),
    };
  }

  function describe() {
    const count = Object.entries(read()).filter(([name, value]) => value && isFilter(name)).length;
    const where = within()[0] === "*" ? "All collections" : within().join(", ");
    return joined(MODES[mode.value], where, count && counted(count, "filter"));
  }

  const element = h(
    "div.options",
    { hidden: true },
    h("fieldset", h("legend", "Collections (all, if none is ticked)"), h("div.row", boxes)),
    documents.element,
    speakers.element,
    field("Dated from", after),
    field("Dated until", before),
    field("Kind of source", kind),
    field("Mode", mode),
    field("Recording ids", recordings),
    field("Metadata", metadata),
  );
  function widen() {
    boxes.forEach(({ control }) => (control.checked = false));
    element.dispatchEvent(new Event("input", { bubbles: true }));
  }

  return { element, read, describe, within, searchable, widen };
}

const some = (values) => (values.length ? values : undefined);
const isFilter = (name) => name !== "mode" && name !== "collections";

const fromEach = (collections, url, query) =>
  Promise.all(
    collections.map(({ name }) => get(url, { ...query, collection: name, limit: SUGGESTED })),
  );

async function suggestDocuments(collections, search) {
  const order = search ? "title" : "newest";
  const pages = await fromEach(collections, "api/documents", { search, order });
  const suggestion = ({ id, title, collection }) => ({
    value: id,
    title: title || id,
    detail: joined(pages.length > 1 && collection, title && shortPath(id)),
  });
  return pages.flatMap((page) => page.documents.map(suggestion));
}

async function suggestSpeakers(collections, search) {
  const pages = await fromEach(collections, "api/speakers", { search });
  const names = new Set(pages.flatMap((page) => page.speakers));
  return [...names].map((name) => ({ value: name, title: name }));
}

function conditionsOf(name, value) {
  const bounds = Object.keys(SIGNS).filter((bound) => value?.[bound] !== undefined);
  if (!bounds.length) return `${name}=${value}`;
  return bounds.map((bound) => `${name}${SIGNS[bound]}${value[bound]}`);
}

/** A name may have any of its values, or lie in the one range that its bounds make. */
function metadataOf(pairs) {
  const wanted = new Map();
  for (const pair of pairs) {
    const [name, sign, value] = pair.split(/\s*([<>]=?|=)\s*(.*)/s);
    const values = wanted.get(name) ?? wanted.set(name, []).get(name);
    const bound = Object.keys(SIGNS).find((one) => SIGNS[one] === sign);
    const range = values.find((one) => typeof one === "object");
    if (bound && range) range[bound] = value;
    else values.push(bound ? { [bound]: value } : value);
  }
  return wanted.size ? Object.fromEntries(wanted) : undefined;
}
