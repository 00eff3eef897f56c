// Who is signed in. A browser has one session, and each tab follows it.
//
// A tab that has shown one person reloads to take up another's session, so it never acts as them.
// localStorage names the current one, and holds its token only if that is to be remembered.
// Otherwise tabs hand the token to each other, and it goes with the last of them.

const SESSION = "ponder.key";
const PERSON = "ponder.person";
const INTERRUPTED = "ponder.interrupted";
const HANDOVER_MS = 400;
const RENEWED_AFTER = 0.8; // of a token's life

/**
 * This tab's: `{id, token}`, or `{id, refusal}` once the server has stopped taking it. One that the
 * identity provider began also has the fields of the API's `Session`, and is `timed`.
 */
export const session = {};

const tabs = new BroadcastChannel(SESSION);
let onHandover;
let hasShownSomeone = false;
let isLeaving = false;

function read(storage) {
  try {
    return JSON.parse(storage.getItem(SESSION)) ?? {};
  } catch {
    return {};
  }
}

const write = (storage, value) => storage.setItem(SESSION, JSON.stringify(value));
// `crypto.randomUUID` is only for pages that came over HTTPS.
export const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Changes this tab's session. */
const keep = (changes) => write(sessionStorage, Object.assign(session, changes));

function replace(next) {
  Object.keys(session).forEach((name) => delete session[name]);
  keep(next);
}

/** Takes up the browser's session. Resolves to whether following it cut this tab's work short. */
export async function resume() {
  const [shared, own] = [localStorage, sessionStorage].map(read);
  const interrupted = Boolean(sessionStorage.getItem(INTERRUPTED));
  sessionStorage.removeItem(INTERRUPTED);
  if (own.id && !shared.id) forgetPerson();
  if (shared.id) keep(own.id === shared.id ? { ...shared, ...own } : shared);

  // A tab that was frozen, or kept for the Back button, hears of no change until it is shown.
  addEventListener("pagehide", () => (isLeaving = false));
  for (const type of ["storage", "pageshow", "focus"]) addEventListener(type, keepUp);
  document.addEventListener("visibilitychange", keepUp);
  tabs.onmessage = hear;
  if (session.id && !session.refusal) await meetOtherTabs();
  return interrupted;
}

async function meetOtherTabs() {
  tabs.postMessage(session);
  if (session.token) return;
  keep(await new Promise((resolve) => setTimeout((onHandover = resolve), HANDOVER_MS)));
  onHandover = (theirs) => {
    if (session.renewable) return; // It is getting a token of its own.
    write(sessionStorage, theirs);
    reload();
  };
}

function hear({ data: theirs }) {
  if (theirs.id !== session.id || Boolean(theirs.token) === Boolean(session.token)) return;
  if (session.token) tabs.postMessage(session);
  else onHandover(theirs);
}

/** Whether this tab's session is still the browser's. If not, the tab starts again. */
export function keepUp() {
  if (read(localStorage).id !== session.id) reload();
  return !isLeaving;
}

/** What the tab has kept for one person, such as a draft, is never shown to the next. */
export function belongTo(person) {
  if (isSomeoneElse(person)) {
    forgetPerson();
    keep({});
  }
  sessionStorage.setItem(PERSON, nameOf(person));
  hasShownSomeone = true;
}

const nameOf = ({ organisation, user }) => JSON.stringify([organisation, user]);
const isSomeoneElse = (person) => ![null, nameOf(person)].includes(sessionStorage.getItem(PERSON));

function forgetPerson() {
  sessionStorage.clear();
  history.replaceState(null, "", location.pathname + location.search);
}

/** Signs every tab in. This one gets a `signed-in` event, unless it has to reload. */
export function begin({ id = newId(), renewable, ...secrets }, lasting) {
  write(sessionStorage, { id, renewable, ...secrets });
  write(localStorage, { id, renewable, ...(lasting && secrets) });
  if (hasShownSomeone) return reload();
  replace(read(sessionStorage));
  dispatchEvent(new Event("signed-in"));
}

/** Gives one of the API's sessions its times by this device's clock, which may be wrong. */
export function timed({ expiresIn, ...rest }) {
  const after = (share) => Date.now() + share * expiresIn * 1000;
  return { ...rest, renewAt: after(RENEWED_AFTER), expiresAt: after(1) };
}

/** Tabs share a refresh token, which a provider may take only once. */
export const inTurn = (work) => navigator.locks.request(SESSION, work);

/** The provider may have moved the person to another organisation since the last token. */
export function renewWith(next) {
  if (!keepUp()) return;
  keep(timed(next));
  if (hasShownSomeone && isSomeoneElse(next)) reload();
}

/** Has every tab ask its person to sign in again, with their work kept. */
export function lapse(refusal) {
  if (!keepUp()) return;
  replace({ id: newId(), refusal });
  write(localStorage, session);
}

/** Signs every tab out. This one then goes to the address that `onward` may promise. */
export async function end(onward) {
  write(sessionStorage, { id: session.id });
  localStorage.removeItem(SESSION);
  letGo();
  const url = await onward?.catch(() => {});
  if (url) location.assign(url);
  else location.reload();
}

function reload() {
  if (isLeaving) return;
  letGo();
  location.reload();
}

/** Hides what the tab shows at once, and lets nothing keep it on this page. */
function letGo() {
  isLeaving = document.body.hidden = true;
  const wouldObject = !dispatchEvent(new Event("beforeunload", { cancelable: true }));
  if (wouldObject) sessionStorage.setItem(INTERRUPTED, "yes");
  addEventListener("beforeunload", (event) => event.stopImmediatePropagation(), { capture: true });
}
