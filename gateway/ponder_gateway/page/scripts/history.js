// Past conversations and runs, with every search term that each used.

import { get, path, remove } from "./api.js";
import { conversationHref, conversationUrl } from "./conversations.js";
import { fill, h, pageHeading, select, tab, tabBar, words } from "./dom.js";
import { INTENTS, counted, duration, joined, outcomeOf, searchTermsOf, when } from "./format.js";
import { icon } from "./icons.js";
import { listing } from "./listing.js";
import { announce, confirmDeletion, failure } from "./notices.js";
import { listRecent } from "./sidebar.js";

export async function historyView(chosen) {
  const ofRuns = chosen === "runs";
  const contents = h("div", await (ofRuns ? runs() : conversations()));
  const intents = select({ "": "Every kind of question", ...INTENTS }, "", {
    "aria-label": "Kind of question",
    onchange: async () => fill(contents, await runs(intents.value)),
  });
  return h(
    "div.view.stack",
    pageHeading("History", ofRuns && intents),
    tabBar(
      "History",
      tab("#/history", !ofRuns, "Conversations"),
      tab("#/history/runs", ofRuns, "Runs"),
    ),
    contents,
  );
}

const NONE = "Nothing has been asked yet.";

const conversations = () =>
  listing("api/conversations", {}, (page) => page.conversations.map(conversationEntry), NONE);

const runs = (intent) =>
  listing(
    "api/runs",
    { intent },
    (page) => page.runs.map(runEntry),
    intent ? "None of that kind." : NONE,
  );

function conversationEntry({ id, title, user, turnCount, updatedAt }) {
  return entry({
    title,
    facts: joined(when(updatedAt), counted(turnCount, "question"), user),
    url: conversationUrl(id, user),
    href: conversationHref(id, user),
    detailsOf: ({ turns }) =>
      turns.map(({ runId, query, shortAnswer, searchTerms }) =>
        h(
          "div.past",
          h("p", h("a", { href: path`#/runs/${runId}`, dir: "auto" }, query)),
          shortAnswer && words("p.found", shortAnswer),
          terms(searchTerms),
        ),
      ),
  });
}

function runEntry(run) {
  const took = run.timings && duration(run.timings.totalMs);
  const rated = run.feedback && `rated ${run.feedback.rating} of 5`;
  const intent = INTENTS[run.agentic?.intent];
  return entry({
    title: run.query,
    facts: joined(when(run.createdAt), outcomeOf(run), intent, took, rated, run.user),
    url: path`api/runs/${run.runId}`,
    href: path`#/runs/${run.runId}`,
    detailsOf: (whole) => h("div.past", terms(searchTermsOf(whole))),
  });
}

const terms = (searched) =>
  h(
    "ul.terms",
    { "aria-label": "Search terms" },
    searched.map((term) => words("li", term)),
  );

/** It reads `url` when it is unfolded, and deletes it when asked to. */
function entry({ title, facts, url, href, detailsOf }) {
  const details = h("div.stack");

  async function ontoggle({ target }) {
    if (target.open) fill(details, await get(url).then(detailsOf, failure));
  }

  async function drop() {
    if (!(await confirmDeletion(title, "Its answers and thinking go with it."))) return;
    await remove(url);
    item.remove();
    announce(`Deleted ${title}`);
    await listRecent();
  }

  const controls = h(
    "div.row",
    h("a.button", { href }, "Open"),
    h("button.quiet", { onclick: drop }, icon("bin"), "Delete"),
  );
  const summary = h("summary", h("span.named", words("b", title), h("small", facts)));
  const item = h(
    "li",
    h("details.entry", { ontoggle }, summary, h("div.stack", details, controls)),
  );
  return item;
}
