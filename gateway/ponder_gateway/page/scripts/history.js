// Past conversations and runs, with every search term that each used.

import { get, mayWrite, path, remove } from "./api.js";
import { conversationHref, conversationUrl } from "./conversations.js";
import { fill, h, pageHeading, tab, tabBar, words } from "./dom.js";
import { INTENTS, counted, duration, joined, outcomeOf, searchTermsOf, when } from "./format.js";
import { icon } from "./icons.js";
import { listing } from "./lists/listing.js";
import { failure } from "./notices.js";
import { listRecent } from "./sidebar.js";

const oldestFirst = { label: "Order", options: { "": "Newest first", true: "Oldest first" } };
const intent = { label: "Kind of question", options: { "": "Every kind", ...INTENTS } };
const CONVERSATIONS = {
  url: "api/conversations",
  noun: "conversation",
  choices: { oldestFirst },
  entriesOf: (page, drop) => page.conversations.map((one) => entry(conversationEntry(one), drop)),
};
const RUNS = {
  url: "api/runs",
  noun: "run",
  choices: { intent, oldestFirst },
  entriesOf: (page, drop) => page.runs.map((run) => entry(runEntry(run), drop)),
};

export async function historyView(chosen, signal) {
  const ofRuns = chosen === "runs";
  const deletion = mayWrite() && {
    consequence: "The answers and the thinking go too.",
    ondeleted: () => Promise.all([list.refresh(), listRecent()]),
  };
  const wording = { placeholder: "Search the questions", empty: "Nothing has been asked yet." };
  const list = await listing({ ...(ofRuns ? RUNS : CONVERSATIONS), ...wording, deletion }, signal);
  return h(
    "div.view.stack",
    { onshown: list.onshown },
    pageHeading("History"),
    tabBar(
      "History",
      tab("#/history", !ofRuns, "Conversations"),
      tab("#/history/runs", ofRuns, "Runs"),
    ),
    list.element,
  );
}

function conversationEntry({ id, title, user, turnCount, updatedAt }) {
  return {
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
  };
}

function runEntry(run) {
  const took = run.timings && duration(run.timings.totalMs);
  const rated = run.feedback && `rated ${run.feedback.rating} of 5`;
  const kind = INTENTS[run.agentic?.intent];
  return {
    title: run.query,
    facts: joined(when(run.createdAt), outcomeOf(run), kind, took, rated, run.user),
    url: path`api/runs/${run.runId}`,
    href: path`#/runs/${run.runId}`,
    detailsOf: (whole) => h("div.past", terms(searchTermsOf(whole))),
  };
}

const terms = (searched) =>
  h(
    "ul.terms",
    { "aria-label": "Search terms" },
    searched.map((term) => words("li", term)),
  );

/** It reads `url` when it is unfolded, and deletes it when asked to. */
function entry({ title, facts, url, href, detailsOf }, drop) {
  const details = h("div.stack");

  async function ontoggle({ target }) {
    if (target.open) fill(details, await get(url).then(detailsOf, failure));
  }

  const controls = h(
    "div.row",
    h("a.button", { href }, "Open"),
    mayWrite() && h("button.quiet", { onclick: () => drop([own]) }, icon("bin"), "Delete"),
  );
  const summary = h("summary", h("span.named", words("b", title), h("small", facts)));
  const content = h("details.entry", { ontoggle }, summary, h("div.stack", details, controls));
  const own = { key: url, title, detail: facts, content, remove: () => remove(url) };
  return own;
}
