// Signing in and out at the identity provider, which sends people back to this page.

import { request } from "./api.js";
import { begin, end, inTurn, session, timed } from "./session.js";

const ATTEMPT = "ponder.attempt";

const redirectUri = location.origin + location.pathname;

const call = async (step, json) =>
  (await request(`api/sign-in/${step}`, { method: "POST", json, as: {} })).json();

/** Its host, if people can sign in there. */
export async function providerHost() {
  const options = await request("api/sign-in", { as: {} }).catch(() => {});
  return (await options?.json())?.provider;
}

export async function leaveForProvider({ lasting, afresh }) {
  const { url, attempt } = await call("start", { redirectUri, lasting, afresh });
  sessionStorage.setItem(ATTEMPT, JSON.stringify({ attempt, lasting, screen: location.hash }));
  location.assign(url);
}

export const isBackFromProvider = () => new URLSearchParams(location.search).has("state");

/** Begins the session, on the screen that the person left. Only this tab knows which that was. */
export async function returnFromProvider() {
  const { attempt, lasting, screen = "" } = JSON.parse(sessionStorage.getItem(ATTEMPT)) ?? {};
  const query = location.search;
  sessionStorage.removeItem(ATTEMPT);
  history.replaceState(null, "", redirectUri + screen);
  if (!attempt && session.token) return location.reload(); // An old link, from the history.
  const begun = timed(await call("finish", { attempt, query }));
  begin(begun, lasting && !begun.renewable); // A cookie remembers one that is renewable.
}

export function signOut() {
  const { id, idToken, expiresAt } = session;
  const atProvider = () => call("end", { id, idToken, redirectUri }).then(({ url }) => url);
  return end(expiresAt && inTurn(atProvider));
}
