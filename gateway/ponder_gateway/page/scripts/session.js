// Who is signed in. A browser has one session, and each tab follows it.
//
// A tab that has shown one person reloads to take up another's session, so it never acts as them.
// localStorage names the current one, and holds its token only if that is to be remembered.
// Otherwise tabs hand the token to each other, and it goes with the last of them.

const SESSION = "ponder.key";
const PERSON = "ponder.person";
const INTERRUPTED = "ponder.interrupted";
const HANDOVER_MS = 400;

/** This tab's: `{id, token}`, or `{id, refusal}` once the server has stopped taking it. */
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
const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Changes this tab's session. */
export const keep = (changes) => write(sessionStorage, Object.assign(session, changes));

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
  const isCurrent = read(localStorage).id === session.id;
  if (!isCurrent) reload();
  return isCurrent;
}

/** What the tab has kept for one person, such as a draft, is never shown to the next. */
export function belongTo({ organisation, user }) {
  const person = JSON.stringify([organisation, user]);
  if ((sessionStorage.getItem(PERSON) ?? person) !== person) {
    forgetPerson();
    keep({});
  }
  sessionStorage.setItem(PERSON, person);
  hasShownSomeone = true;
}

function forgetPerson() {
  sessionStorage.clear();
  history.replaceState(null, "", location.pathname + location.search);
}

/** Signs every tab in. This one gets a `signed-in` event, unless it has to reload. */
export function begin({ token, id = newId(), ...details }, lasting) {
  write(sessionStorage, { id, token, ...details });
  write(localStorage, { id, ...details, ...(lasting && { token }) });
  if (hasShownSomeone) return reload();
  replace(read(sessionStorage));
  dispatchEvent(new Event("signed-in"));
}

/** Has every tab ask its person to sign in again, with their work kept. */
export function lapse(refusal) {
  if (!keepUp()) return;
  replace({ id: newId(), refusal });
  write(localStorage, session);
}

/** Signs every tab out. */
export function end() {
  write(sessionStorage, { id: session.id });
  localStorage.removeItem(SESSION);
  reload();
}

/** Hides what the tab shows at once, and lets nothing keep it on this page. */
function reload() {
  if (isLeaving) return;
  isLeaving = document.body.hidden = true;
  const wouldObject = !dispatchEvent(new Event("beforeunload", { cancelable: true }));
  if (wouldObject) sessionStorage.setItem(INTERRUPTED, "yes");
  addEventListener("beforeunload", (event) => event.stopImmediatePropagation(), { capture: true });
  location.reload();
}
