// Everything that was recorded of one run.

import { get, me, path } from "../api.js";
import { exportMenu } from "../ask/actions.js";
import { caveats } from "../ask/answer.js";
import { isUnderWay } from "../ask/thinking.js";
import { conversationHref } from "../conversations.js";
import { bar, figures, fill, h, pageHeading, table, words } from "../dom.js";
import { follow } from "../events.js";
import * as format from "../format.js";
import { icon } from "../icons.js";
import { failure } from "../notices.js";
import { openPassage } from "../reader.js";
import { retrying } from "../retrying.js";
import { timeline } from "./timeline.js";

const { duration, isWithheld, joined, number, percent } = format;

export async function inspectView(runId, signal) {
  const read = () => retrying(() => get(path`api/runs/${runId}`));
  const [run, said] = [await read(), serviceEvents(runId, signal)];
  const view = h("div.view.wide.stack.inspect", recordOf(run, said));

  async function keepUp() {
    for await (const [type] of follow(path`api/runs/${runId}/events`, { signal })) {
      if (type === "done" || type === "error") fill(view, recordOf(await read(), said));
    }
  }

  if (isUnderWay(run)) keepUp();
  return view;
}

function recordOf(run, said) {
  const { agentic, conversationId, usage } = run;
  const back =
    conversationId && h("a.button", { href: conversationHref(conversationId, run.user) }, "Answer");
  const section = (title, ...content) => h("section.stack", h("h2", title), content);
  return [
    pageHeading(run.query, back, run.status === "completed" && exportMenu(run)),
    h(
      "p.muted",
      joined(
        format.outcomeOf(run),
        format.INTENTS[agentic?.intent],
        format.STOP_REASONS[agentic?.stopReason],
        format.when(run.createdAt),
        run.user,
      ),
    ),
    run.error && failure(run.error),
    caveats(run),
    figures([
      ["Time", duration(run.timings?.totalMs)],
      ["Rounds", number(agentic?.iterations)],
      ["Confidence", percent(agentic?.confidence)],
      ["Model calls", number(usage?.modelCalls)],
      ["Tokens in", number(usage?.inputTokens)],
      ["Tokens out", number(usage?.outputTokens)],
    ]),
    trace(run.traceId),
    section("Timeline", timeline(run)),
    run.iterations.length > 0 && section("Passages, kept and rejected", run.iterations.map(judged)),
    section("What each service said", said),
  ];
}

function trace(id) {
  if (!id) return null;
  const href = me.traceUrl?.replaceAll("{trace_id}", encodeURIComponent(id));
  const shown = h("code", id);
  const link = href && h("a", { href, target: "_blank", rel: "noreferrer" }, shown, icon("away"));
  return h("p.trace", h("span.muted", "Trace "), link || shown);
}

function judged(iteration, index) {
  const { round, strategy, mode, confidence, gaps } = iteration;
  const passages = iteration.passages.toSorted((one, other) => other.score - one.score);
  const kept = passages.filter(({ relevant }) => relevant).length;
  const facts = joined(
    `Search ${round}`,
    format.STRATEGIES[strategy],
    mode,
    `${kept} of ${passages.length} kept`,
    confidence !== null && `${percent(confidence)} sure`,
  );
  const rows = passages.map(({ passageId, title, relevant, score, reason }) => [
    relevant ? h("span.found", icon("check"), "Kept") : h("span.muted", "Rejected"),
    h("button.link", { onclick: () => openPassage(passageId) }, titleShown(title)),
    h("span.relevance", bar(score), percent(score)),
    !isWithheld(reason) && reason,
  ]);
  return h(
    "details.entry.boxed",
    { open: index === 0 },
    h("summary", h("span.named", words("b", format.labelOfSearch(iteration)), h("small", facts))),
    gaps.map((gap) => words("p.caution", `Still open: ${gap}`)),
    rows.length > 0 && table(["Verdict", "Passage", "Score", "Reason"], rows),
  );
}

const titleShown = (title) => (isWithheld(title) ? "A passage" : title || "Untitled");

function serviceEvents(runId, signal) {
  const element = h("div", h("p.empty", "Listening…"));
  const rows = [];

  async function listen() {
    const onoutage = () => (rows.length = 0); // They have no ids, so they come again from the start.
    for await (const [type, event] of follow(path`api/runs/${runId}/debug`, { signal, onoutage })) {
      if (type !== "debug" || isWithheld(event.text)) continue;
      const service = h(`span.legend.${event.service}`, h("i"), event.service);
      rows.push([service, event.operation, duration(event.elapsedMs), event.text]);
      fill(element, table(["Service", "Call", "After", "Said"], rows));
    }
    if (!rows.length) fill(element, h("p.empty", "These are kept only for recent runs."));
  }

  listen().catch((error) => fill(element, failure(error)));
  return element;
}
