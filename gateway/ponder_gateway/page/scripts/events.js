// Server-sent events over fetch, which unlike EventSource can send the key.

import { request } from "./api.js";
import { backOff, mayPass } from "./retrying.js";

/** Yields `[type, data]` up to `done` or `error`, and resumes after a dropped connection. */
export async function* follow(url, { signal, onoutage } = {}) {
  let last = "0";
  for (let failures = 0; ; failures += 1) {
    try {
      const response = await request(url, { signal, headers: { "Last-Event-ID": last } });
      if (response.status === 204) return;
      for await (const { event, id, data } of eventsOf(response.body)) {
        failures = 0;
        last = id ?? last;
        yield [event, JSON.parse(data)];
        if (event === "done" || event === "error") return;
      }
    } catch (error) {
      if (!mayPass(error)) throw error;
    }
    onoutage?.();
    await backOff(failures);
  }
}

async function* eventsOf(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const blocks = (pending + chunk.value).split(/\r?\n\r?\n/);
    pending = blocks.pop();
    for (const block of blocks) {
      const fields = [...block.matchAll(/(?:^|\n)(event|id|data): ?([^\r\n]*)/g)];
      const event = Object.fromEntries(fields.map(([, name, value]) => [name, value]));
      if (event.data) yield event;
    }
  }
}
