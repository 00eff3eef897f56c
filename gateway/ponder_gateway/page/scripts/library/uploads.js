// Sends files, a batch at a time, and follows each to its outcome. It outlives the view.

import { Problem, authorization, me, path } from "../api.js";
import { follow } from "../events.js";
import { counted } from "../format.js";

const BATCH_FILES = 100;
const BATCH_BYTES = 8 * 2 ** 20;
const OUTCOMES = {
  added: "Added",
  replaced: "Replaced",
  unchanged: "Unchanged",
  deleted: "Deleted",
};

/** Each is `{name, state, status, share, notes}`, in state `waiting`, `busy`, `done` or `failed`. */
export const uploads = [];
/** Fires `progress` when an upload moves, and `indexed` when a batch has ended. */
export const uploadEvents = new EventTarget();

let queue = Promise.resolve();

export const isPending = ({ state }) => state === "waiting" || state === "busy";

export function upload(files, collection) {
  if (!uploads.some(isPending)) uploads.length = 0;
  const added = files.map((file) => ({ ...file, state: "waiting", status: "Waiting", notes: [] }));
  for (const one of added) {
    uploads.push(one);
    const reason = whyRefused(one);
    if (reason) fail([one], reason);
  }
  update([], {});
  for (const batch of batches(added.filter(isPending))) {
    queue = queue.then(() => ingest(batch, collection));
  }
}

/** What the server would say, without the wait for the bytes. */
function whyRefused({ file, name }) {
  const extension = /\.[^./]+$/.exec(name)?.[0].toLowerCase();
  if (extension && !me.extensions.includes(extension))
    return `Ponder does not read ${extension} files.`;
  const limit = me.maxUploadBytes;
  return file.size > limit && `It is over the limit of ${Math.floor(limit / 2 ** 20)} MiB.`;
}

function* batches(waiting) {
  const room = Math.min(BATCH_BYTES, me.maxUploadBytes / 2);
  let [batch, bytes] = [[], 0];
  for (const one of waiting) {
    if (batch.length && (batch.length === BATCH_FILES || bytes + one.file.size > room)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(one);
    bytes += one.file.size;
  }
  if (batch.length) yield batch;
}

async function ingest(batch, collection) {
  try {
    const { id } = await send(batch, collection);
    for await (const [, job] of follow(path`api/jobs/${id}/events`)) {
      job.files.forEach((progress, at) => Object.assign(batch[at], standing(progress, job)));
      update([], {});
      if (job.error) throw new Error(job.error.message);
    }
  } catch (error) {
    fail(batch.filter(isPending), error.message);
  }
  uploadEvents.dispatchEvent(new Event("indexed"));
}

/** With XMLHttpRequest, since fetch does not tell how much has been sent. */
function send(batch, collection) {
  const form = new FormData();
  batch.forEach(({ file, name }) => form.append("files", file, name));
  const sending = new XMLHttpRequest();
  sending.open("POST", path`api/documents?collection=${collection}`);
  for (const header of Object.entries({ ...authorization(), Prefer: "respond-async" })) {
    sending.setRequestHeader(...header);
  }
  sending.upload.onprogress = ({ loaded, total }) =>
    update(batch, { state: "busy", status: "Sending", share: loaded / total });
  return new Promise((resolve, reject) => {
    sending.onloadend = () => {
      const { status, responseText } = sending;
      if (status === 202) resolve(JSON.parse(responseText));
      else reject(new Problem(status, responseText));
    };
    sending.send(form);
  });
}

function standing({ name, status, done, total }, job) {
  const outcomes = job.documents.filter(({ source, id }) => (source ?? id) === name);
  if (!outcomes.length) {
    if (status === "completed") return { state: "done", status: "Indexed" };
    const doing = status === "running" ? "Indexing" : "Waiting";
    return { state: "busy", status: doing, share: total > 1 ? done / total : undefined };
  }
  const notes = outcomes.flatMap(({ error, warnings }) => error ?? warnings ?? []);
  const kept = outcomes.filter((outcome) => outcome.status !== "failed");
  if (!kept.length) return { state: "failed", status: "Failed", notes };
  const verbs = [...new Set(kept.map((outcome) => OUTCOMES[outcome.status]))].join(", ");
  const passages = kept.reduce((sum, outcome) => sum + outcome.passages, 0);
  return { state: "done", status: `${verbs} · ${counted(passages, "passage")}`, notes };
}

const fail = (some, reason) => update(some, { state: "failed", status: "Failed", notes: [reason] });

function update(some, changes) {
  some.forEach((one) => Object.assign(one, changes));
  uploadEvents.dispatchEvent(new Event("progress"));
}

addEventListener("beforeunload", (event) => uploads.some(isPending) && event.preventDefault());
