// Calls to the gateway. The key travels in a header and nowhere else.

import { inTurn, keepUp, lapse, renewWith, session } from "./session.js";

const USUAL_HEADER_BYTES = 7000;
const TOO_LONG =
  "Your token lists so many groups that a proxy refused it. " +
  "Whoever runs this Ponder can raise the proxy's limit on headers.";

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
  if (status === 401) askAgain("Your session has ended. Sign in again to carry on.");
  const problem = new Problem(status, body);
  const isFromProxy = [400, 431, 494].includes(status) && !parsed(body).detail;
  if (isFromProxy && session.token?.length > USUAL_HEADER_BYTES) problem.message = TOO_LONG;
  return problem;
}

function askAgain(why) {
  if (session.token || session.renewable) lapse(why);
  dispatchEvent(new Event("unauthenticated"));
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
  if (isDue()) await inTurn(() => isDue() && keepUp() && renew());
  if (!keepUp()) throw new DOMException("Someone else has signed in.", "AbortError");
  return session.token ? { Authorization: `Bearer ${session.token}` } : {};
}

const isDue = () => session.renewable && !(Date.now() < session.renewAt);

async function renew() {
  // Kept alive through a reload, or the cookie with the next refresh token would be lost.
  const sent = { method: "POST", json: { id: session.id }, as: {}, keepalive: true };
  try {
    renewWith(await (await request("api/sign-in/renew", sent)).json());
  } catch (error) {
    if ([401, 403, 409].includes(error.status)) askAgain(error.message);
    if (!(Date.now() < session.expiresAt)) throw error;
  }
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
