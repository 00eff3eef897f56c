// Calls to the gateway. The key travels in a header and nowhere else.

import { keepUp, lapse, session } from "./session.js";

/** Who is calling, and what the server allows: `GET /api/me`, read once at the start. */
export const me = {};

export const mayWrite = () => me.role !== "read";

export class Problem extends Error {
  constructor(status, body = "") {
    const { detail, retryable } = parsed(body);
    const silence = "Ponder is out of reach. Check that it is running, and try again.";
    super(detail ?? (status ? `The server answered with status ${status}.` : silence));
    this.status = status;
    this.retryable = retryable ?? (!status || status >= 500);
  }
}

/** The problem with a request that was made as this tab's person. A 401 ends their session. */
export function refusal(status, body) {
  if (status === 401) {
    if (session.token) lapse("Your session has ended. Sign in again to carry on.");
    dispatchEvent(new Event("unauthenticated"));
  }
  return new Problem(status, body);
}

function parsed(body) {
  try {
    return JSON.parse(body) ?? {};
  } catch {
    return {}; // A proxy's own error page.
  }
}

/** A template tag that percent-encodes what is put in: path`api/runs/${id}`. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** The header that makes a request this tab's person's. A tab that is out of date gets none. */
export async function authorization() {
  if (!keepUp()) throw new DOMException("Someone else has signed in.", "AbortError");
  return session.token ? { Authorization: `Bearer ${session.token}` } : {};
}

/** Signing in sends the headers of `as`, in place of the session's. */
export async function request(url, { query = {}, json, headers, as, ...init } = {}) {
  const credential = as ?? (await authorization());
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  const type = json && { "Content-Type": "application/json" };
  let response;
  try {
    response = await fetch(given.size ? `${url}?${given}` : url, {
      headers: { ...credential, ...type, ...headers },
      body: JSON.stringify(json),
      cache: "no-store",
      ...init,
    });
  } catch (error) {
    throw error.name === "AbortError" ? error : new Problem(0);
  }
  if (response.ok) return response;
  const body = await response.text();
  throw as ? new Problem(response.status, body) : refusal(response.status, body);
}

export const get = async (url, query) => (await request(url, { query })).json();
export const post = async (url, json) => (await request(url, { method: "POST", json })).json();
export const remove = (url, query) => request(url, { method: "DELETE", query });

/** Saves a reply as a file. A plain link could not send the key. */
export async function download(url, query) {
  const response = await request(url, { query });
  const disposition = response.headers.get("Content-Disposition") ?? "";
  const named = /filename\*=UTF-8''([^;]+)/i.exec(disposition) ?? /"([^"]+)"/.exec(disposition);
  const link = document.createElement("a");
  link.download = decodeURIComponent(named?.[1] ?? "download");
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
