// For admins: what people asked and did not get, by topic, so that it can be written down.

import { lastDays } from "./analytics/period.js";
import { download, get, me, path, post } from "./api.js";
import { conversationHref } from "./conversations.js";
import { bar, h, pageHeading, tab, tabBar, unseen, words } from "./dom.js";
import { counted, joined, number } from "./format.js";
import { icon } from "./icons.js";
import { notice } from "./notices.js";
import { listRecent } from "./sidebar.js";

const PERIODS = { 7: "7 days", 30: "30 days", 90: "90 days", all: "All time" };
const VERDICTS = { insufficient: "Declined", partial: "Partly answered" };
const STAYS = "It stays here until a new answer is rated 4 or 5.";
const UNFOLDED = 3;

export async function unansweredView(chosen) {
  const period = Object.hasOwn(PERIODS, chosen) ? chosen : "30";
  const since = period !== "all" && lastDays(+period)[0].toISOString();
  const { topics, leftOut, catchingUp } = await get("api/unanswered", { since });
  const tabs = Object.entries(PERIODS).map(([days, label]) =>
    tab(`#/unanswered/${days}`, days === period, label),
  );
  const exportRated = h(
    "button",
    { onclick: () => download("api/rated-questions", { since }), title: "A set for ponder eval" },
    icon("download"),
    "Export rated questions",
  );
  const entries = topics.map((topic, at) => topicEntry(topic, topics[0].times, at < UNFOLDED));
  return h(
    "div.view.stack.unanswered",
    pageHeading("Unanswered", exportRated),
    h("p.muted", "What was declined or rated badly. Write the answer down, and ask again."),
    tabBar("Period", tabs),
    catchingUp && notice("warning", "Older questions are still being counted. Reload for more."),
    topics.length
      ? h("ol.topics", entries)
      : h("p.empty", "Nothing was declined or rated badly in this period."),
    leftOut > 0 &&
      h("p.muted", `And ${counted(leftOut, "rarer question")}, which a shorter period may show.`),
  );
}

const lastAsked = ({ lastAskedAt }) =>
  new Date(lastAskedAt).toLocaleDateString([], { dateStyle: "medium" });
const people = ({ askers }) => counted(askers, "person", "people");

function topicEntry(topic, most, open) {
  const { name, times, questions } = topic;
  const several = questions.length > 1;
  const facts = joined(
    people(topic),
    several && counted(questions.length, "question"),
    `last asked ${lastAsked(topic)}`,
  );
  const tally = h("span.tally", number(times), unseen(times === 1 ? " time" : " times"));
  const summary = h(
    "summary",
    h("span.demand", tally, bar(times / most)),
    h("span.named", words("b", name), h("small", facts)),
  );
  const list = h(
    "ul.asked",
    questions.map((question) => questionEntry(question, several)),
  );
  return h("li", h("details.entry", { open }, summary, list));
}

/** A topic's only question is its name, and is not said again. */
function questionEntry(asked, isAmongOthers) {
  const { question, times, runId, filter, verdict, missing, badRatings, comment } = asked;

  async function askAgain() {
    again.disabled = true;
    try {
      const { conversationId } = await post("api/runs", { query: question, ...filter });
      location.hash = conversationHref(conversationId, me.user);
    } finally {
      again.disabled = false;
    }
    await listRecent();
  }

  const label = `Ask again: ${question}`;
  const again = h("button.link", { onclick: askAgain, "aria-label": label }, "Ask again");
  const standing = h(
    "div.row",
    VERDICTS[verdict] && h("span.chip.declined", VERDICTS[verdict]),
    badRatings > 0 && h("span.chip.rejected", { title: STAYS }, counted(badRatings, "bad rating")),
    isAmongOthers && times > 1 && h("small", joined(counted(times, "time"), people(asked))),
    h("span.row.onward", h("a", { href: path`#/runs/${runId}` }, "Inspect"), again),
  );
  return h(
    "li",
    isAmongOthers && words("p", question),
    missing.length > 0 && h("p.muted", h("b", "Missing: "), words("bdi", missing.join(". "))),
    comment && words("blockquote", comment),
    standing,
  );
}
