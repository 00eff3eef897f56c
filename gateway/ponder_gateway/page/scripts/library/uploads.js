// Sends files, a batch at a time, and follows each to its outcome. It outlives a reload.

import { authorization, get, me, path, post, refusal, remove } from "../api.js";
import { follow } from "../events.js";
import { clock, counted, memberOf } from "../format.js";
import { recall, remember } from "../kept.js";

const BATCH_FILES = 100;
const BATCH_BYTES = 8 * 2 ** 20;
const SMALL = { files: 10, bytes: 2 ** 20 };
const POLL_MS = 700;
const CANCELLED = "It was cancelled.";
const UNSENT = "The page was left before this was sent. Add it again.";
const OUTCOMES = {
  added: "Added",
  replaced: "Replaced",
  unchanged: "Unchanged",
  deleted: "Deleted",
};
const WAITING = { state: "waiting", status: "Waiting", notes: [], job: undefined };

/**
 * Each is `{name, state, status, share, notes}`, in state `waiting`, `busy`, `done`, `skipped`,
 * `failed` or `both`. In the last, another file had its name, and it is `keptAs` something else.
 * One that the server has taken has its `job`. A recording has a `cancel` while that would stop it.
 */
let uploads = [];
/** Fires `progress` when an upload moves, and `indexed` when a batch has ended. */
export const uploadEvents = new EventTarget();

// Files that are added in a small lot do not wait for a large one.
const queues = { small: Promise.resolve(), large: Promise.resolve() };

export const isPending = ({ state }) => state === "waiting" || state === "busy";

export const uploadsTo = (collection) => uploads.filter((one) => one.collection === collection);

export function dismiss(collection) {
  uploads = uploads.filter((one) => one.collection !== collection);
  update([], {});
}

/** Follows the jobs that this tab had started before it was reloaded. */
export function resumeUploads() {
  uploads = recall("uploads") ?? [];
  fail(uploads.filter(needsThePage), UNSENT);
  const started = uploads.filter(({ job }) => job);
  for (const [id, batch] of Map.groupBy(started, ({ job }) => job)) {
    const signal = isRecording(batch[0]) ? cancellable(batch[0]) : undefined;
    if (batch.some(isPending)) ingest(batch, signal, id);
  }
  const keep = () => remember("uploads", uploads.length && uploads.map(withoutFile));
  // A phone may discard a hidden tab without another word.
  document.addEventListener("visibilitychange", keep);
  addEventListener("pagehide", keep);
}

const withoutFile = (one) => ({ ...one, file: undefined });

export function upload(files, collection) {
  if (!uploadsTo(collection).some(isPending)) dismiss(collection);
  const added = files.map((file) => ({ ...file, ...WAITING, collection }));
  for (const one of added) {
    uploads.push(one);
    const reason = one.skipped ?? whyRefused(one);
    if (reason) (one.skipped || one.inFolder ? skip : fail)([one], reason);
  }
  enqueue(added.filter(isPending));
}

/** For files that were kept beside another of their name, and are to take its place instead. */
export function replaceWith(some) {
  some.forEach((one) => Object.assign(one, WAITING, { replace: true, copy: one.keptAs }));
  enqueue(some);
}

function enqueue(waiting) {
  update([], {});
  const { true: recordings = [], false: others = [] } = Object.groupBy(waiting, isRecording);
  const bytes = others.reduce((sum, { file }) => sum + file.size, 0);
  const lot = others.length <= SMALL.files && bytes <= SMALL.bytes ? "small" : "large";
  for (const alike of Map.groupBy(others, urlFor).values()) {
    for (const batch of batches(alike)) queues[lot] = queues[lot].then(() => ingest(batch));
  }
  // After their captions, and in a line of their own, which nothing that is added later waits for.
  let line = queues[lot];
  for (const one of recordings.toSorted((a, b) => a.file.size - b.file.size)) {
    const signal = cancellable(one);
    line = line.then(() => signal.aborted || ingest([one], signal));
  }
}

function cancellable(one) {
  const stop = new AbortController();
  one.cancel = () => (stop.abort(), one.state === "waiting" && skip([one], CANCELLED));
  return stop.signal;
}

const extensionOf = (name) => /\.[^./]+$/.exec(name)?.[0].toLowerCase();
const isRecording = ({ name }) => me.recordingExtensions.includes(extensionOf(name));

function urlFor({ collection, replace = false, skipCredentials = false }) {
  return `api/documents?${new URLSearchParams({ collection, replace, skipCredentials })}`;
}

/** What the server would say, without the wait for the bytes. */
function whyRefused({ file, name }) {
  const extension = extensionOf(name);
  if (extension && !me.extensions.includes(extension))
    return me.refusals[extension] ?? `Ponder cannot read ${extension} files.`;
  const limit = isRecording({ name }) ? me.maxRecordingBytes : me.maxUploadBytes;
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

/** Only a recording has a `signal`, which cancels it. With a job's `id`, it has been sent. */
async function ingest(batch, signal, id) {
  try {
    id ??= (await send(batch, signal)).id;
    update(batch, { job: id });
    for await (const [, job] of signal ? poll(id, signal) : follow(path`api/jobs/${id}/events`)) {
      // Outcomes come in the files' order. Two files may have one name.
      job.files.forEach((progress, at) => {
        const outcomes = job.documents.splice(0, progress.done);
        Object.assign(batch[at], { keptAs: progress.keptAs }, standing(progress, outcomes, batch[at]));
      });
      update([], {});
      if (job.error) throw new Error(job.error.message);
    }
    await Promise.all(batch.filter(({ copy }) => copy).map(dropCopy));
  } catch (error) {
    // The job goes on, and is followed again once its person has signed in.
    if (id && (error.status === 401 || error.name === "AbortError")) return;
    if (signal?.aborted) skip(batch.filter(isPending), CANCELLED);
    else fail(batch.filter(isPending), error.message);
  }
  uploadEvents.dispatchEvent(new Event("indexed"));
}

/** A stream would hold one of the browser's few connections for an hour, and end at a restart. */
async function* poll(id, signal) {
  for (;;) {
    const url = path`api/jobs/${id}`;
    const job = await (signal.aborted ? post(`${url}/cancel`) : get(url)).catch((error) => {
      if (!error.retryable) throw error;
    });
    if (job) yield ["progress", job];
    if (job && job.status !== "running") return;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

/** Only once the file is safely under its own name. */
async function dropCopy(one) {
  const { copy, collection, state, notes } = one;
  if (state === "both") {
    update([one], { notes: ["You may not replace the other file.", ...notes], copy: undefined });
  } else if (state === "done") {
    await remove(path`api/documents/${copy}`, { collection });
  }
}

/** With XMLHttpRequest, since fetch does not tell how much has been sent. */
async function send(batch, signal) {
  const credential = await authorization();
  signal?.throwIfAborted();
  const form = new FormData();
  batch.forEach(({ file, name }) => form.append("files", file, name));
  const sending = new XMLHttpRequest();
  sending.open("POST", urlFor(batch[0]));
  for (const header of Object.entries({ ...credential, Prefer: "respond-async" })) {
    sending.setRequestHeader(...header);
  }
  // Once it is all sent the server may start a job, and then that is what must be cancelled.
  const abort = () => sending.abort();
  signal?.addEventListener("abort", abort);
  sending.upload.onload = () => signal?.removeEventListener("abort", abort);
  sending.upload.onprogress = ({ loaded, total }) =>
    update(batch, { state: "busy", status: "Sending", share: loaded / total });
  return new Promise((resolve, reject) => {
    sending.onloadend = () => {
      const { status, responseText } = sending;
      if (status === 202) resolve(JSON.parse(responseText));
      else reject(refusal(status, responseText));
    };
    sending.send(form);
  });
}

function standing({ status, done, total, keptAs, transcribedMs, durationMs }, outcomes, one) {
  if (!outcomes.length) {
    if (status === "running" && Number.isInteger(transcribedMs)) {
      const times = [transcribedMs, ...(durationMs ? [durationMs] : [])].map(clock).join(" of ");
      const share = durationMs && transcribedMs ? transcribedMs / durationMs : undefined;
      return { state: "busy", status: `Transcribing · ${times}`, share };
    }
    if (status === "completed" && !total) return { state: "done", status: "Picked twice" };
    // It is safe by now, and its outcomes come when the whole batch ends.
    if (status === "completed") return { state: "busy", status: "Indexed", share: 1 };
    const doing = status === "queued" ? "Waiting" : "Indexing";
    return { state: "busy", status: doing, share: total > 1 ? done / total : undefined };
  }
  const notes = outcomes.flatMap(notesOf);
  const kept = outcomes.filter(({ error }) => !error);
  // As with the command, a folder's files of no known kind are no failure.
  const isStray = one.inFolder && !extensionOf(one.name) && !kept.length;
  if (isStray || outcomes.every((outcome) => outcome.status === "skipped"))
    return { state: "skipped", status: "Skipped", notes };
  if (!kept.length) return { state: "failed", status: "Failed", notes };
  const passages = counted(
    kept.reduce((sum, outcome) => sum + outcome.passages, 0),
    "passage",
  );
  if (keptAs) {
    const said = `Another file has this name, so this one is “${keptAs}”.`;
    return { state: "both", status: `Kept both · ${passages}`, notes: [said, ...notes] };
  }
  const verbs = [...new Set(kept.map((outcome) => OUTCOMES[outcome.status]))].join(", ");
  const { captions } = kept[0];
  if (captions) notes.push(`Its words are those of ${captions}.`);
  return { state: "done", status: captions ? verbs : `${verbs} · ${passages}`, notes };
}

function notesOf({ id, source, error, warnings = [] }) {
  const inner = memberOf({ documentId: id, source });
  return (error ? [error] : warnings).map((note) => (inner ? `${inner}: ${note}` : note));
}

const fail = (some, reason) => update(some, { state: "failed", status: "Failed", notes: [reason] });
const skip = (some, why) => update(some, { state: "skipped", status: "Skipped", notes: [why] });

function update(some, changes) {
  some.forEach((one) => Object.assign(one, changes));
  uploadEvents.dispatchEvent(new Event("progress"));
}

// A job goes on without the page.
const needsThePage = (one) => isPending(one) && !one.job;
addEventListener("beforeunload", (event) => uploads.some(needsThePage) && event.preventDefault());
