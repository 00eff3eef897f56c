// Starts the page, and shows the view that the address names.

import { analyticsView } from "./analytics/view.js";
import { get, me } from "./api.js";
import { askView } from "./ask/view.js";
import { fill, h } from "./dom.js";
import { historyView } from "./history.js";
import { inspectView } from "./inspect/view.js";
import { resumeUploads } from "./library/uploads.js";
import { acceptDrops, libraryView } from "./library/view.js";
import { failure, toast } from "./notices.js";
import { isBackFromProvider, returnFromProvider } from "./provider.js";
import { belongTo, resume } from "./session.js";
import { applyTheme, sidebar } from "./sidebar.js";
import { signInView } from "./sign-in.js";
import { sourcesView } from "./sources/view.js";
import { unansweredView } from "./unanswered.js";

// By the first word of `#/word/argument`. A view is given the argument, and a signal of its end.
const VIEWS = new Map([
  ["ask", (collection, signal) => askView("", signal, collection)],
  ["conversations", askView],
  ["library", libraryView],
  ["history", historyView],
  ["runs", inspectView],
  ["analytics", analyticsView],
  ["unanswered", unansweredView],
  ["sources", sourcesView],
]);

const main = document.getElementById("main");
let showing;
let isSigningIn = false;

async function show() {
  if (isSigningIn) return;
  const moved = Boolean(showing);
  showing?.abort();
  const { signal } = (showing = new AbortController());
  const [, word, argument = ""] = location.hash.split("/");
  let view;
  try {
    view = await (VIEWS.get(word) ?? askView)(decodeURIComponent(argument), signal);
  } catch (error) {
    view = troubleView(error);
  }
  if (!signal.aborted) present(view, moved);
}

function present(view, moved) {
  fill(main, view);
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  const heading = view.querySelector("h1")?.textContent;
  document.title = heading ? `${heading} · Ponder` : "Ponder";
  scrollTo(0, 0);
  const wanted = matchMedia("(pointer: fine)").matches && view.querySelector("[data-focus]");
  if (wanted || moved) (wanted || main).focus({ preventScroll: true });
  view.dispatchEvent(new Event("shown"));
}

function troubleView(error) {
  const retry = h("button", { onclick: () => location.reload() }, "Try again");
  const home = h("a.button.quiet", { href: "#/" }, "New question");
  const heading = h("h1", "That did not open");
  return h("div.view.stack", heading, failure(error), h("div.row", retry, home));
}

async function askWhoIsThere(refused) {
  if (isSigningIn) return;
  isSigningIn = true;
  showing?.abort();
  document.querySelector(".shell")?.remove();
  fill(main);
  present(await signInView(refused), true);
}

async function start() {
  isSigningIn = false;
  try {
    Object.assign(me, await get("api/me"));
  } catch (error) {
    if (!isSigningIn) present(troubleView(error));
    return;
  }
  belongTo(me);
  main.before(sidebar());
  acceptDrops();
  resumeUploads();
  addEventListener("hashchange", show);
  await show();
}

addEventListener("unauthenticated", () => askWhoIsThere());
addEventListener("signed-in", start);
// So that no handler's failure is silent.
addEventListener("unhandledrejection", (event) => {
  const { name, status, message } = event.reason;
  if (name === "AbortError" || status !== undefined) event.preventDefault();
  if (name !== "AbortError" && status !== 401) toast(message);
});
history.scrollRestoration = "manual"; // A view comes too late for the browser to do it.
applyTheme();
if (await resume()) toast("The sign-in changed, so this tab stopped sending its files.");
if (isBackFromProvider()) returnFromProvider().catch(askWhoIsThere);
else start();
