// The plan, the rounds of search and the reasons, as they arrive. It folds into one line.

import { fill, h, unseen, words } from "../dom.js";
import {
  INTENTS,
  STRATEGIES,
  counted,
  duration,
  isWithheld,
  joined,
  percent,
  searchesOf,
} from "../format.js";
import { icon } from "../icons.js";
import { wordingOf } from "./steps.js";

const UNDER_WAY = ["queued", "running"];

export const isUnderWay = (run) => UNDER_WAY.includes(run.status);

/** The element, and `show(run)`, which draws the run as it stands and returns its headline. */
export function thinkingPanel() {
  const summary = h("summary");
  const steps = h("div.steps");
  const element = h("details.thinking", summary, steps);
  let wasThinking = false;

  function show(run) {
    const thinking = isUnderWay(run) && !run.draft && !run.answer;
    // Only on a change, so that what the user has folded or unfolded stays so.
    if (thinking !== wasThinking) element.open = wasThinking = thinking;
    element.classList.toggle("busy", isUnderWay(run));
    const latest = thinking && searchesOf(run).at(-1);
    const headline = headlineOf(run, latest);
    fill(summary, h("span.headline", headline), latest && progress(latest));
    fill(steps, run.plan && plan(run), rounds(run));
    return headline;
  }

  return { element, show };
}

function headlineOf(run, latest) {
  if (run.outage) return "Connection lost. Reconnecting";
  if (latest) return `Search ${latest.round} of ${latest.maxRounds}`;
  if (run.draft && isUnderWay(run)) return "Writing and checking";
  if (isUnderWay(run)) return run.plan ? "Searching" : "Reading your question";
  const last = run.iterations.at(-1);
  const took = run.timings ? `Thought for ${duration(run.timings.totalMs)}` : "Thinking";
  return joined(took, last && counted(last.round, "search", "searches"));
}

function progress({ round, maxRounds, query, strategy }) {
  const dots = Array.from({ length: maxRounds }, (_, at) => h(at < round ? "i.reached" : "i"));
  return [
    h("span.dots", { "aria-hidden": "true" }, dots),
    h("span.chip", STRATEGIES[strategy]),
    words("span.term", query),
  ];
}

function plan({ plan: { intent, subQueries }, iterations }) {
  const numberOf = (id) => subQueries.findIndex((subQuery) => subQuery.id === id) + 1;
  const items = subQueries.map((step) => {
    const [{ id, dependency }, text] = [step, wordingOf(step, iterations)];
    const found = iterations.findLast((one) => one.subQueryId === id && one.shortAnswer);
    return h(
      "li",
      isWithheld(text) ? h("span.muted", "This step is not shown.") : words("span", text),
      dependency && h("span.chip", `after ${numberOf(dependency)}`),
      found && h("span.found", icon("check"), unseen("Found: "), words("span", found.shortAnswer)),
    );
  });
  return h("div.step", h("h3", "Plan", h("span.chip", INTENTS[intent])), h("ol.plan", items));
}

function rounds(run) {
  const thinking = run.thinking.filter(({ text }) => !isWithheld(text));
  const iterations = searchesOf(run);
  const numbers = new Set([...thinking, ...iterations].map(({ round }) => round));
  return [...numbers].sort().map((number) => {
    const inRound = ({ round }) => round === number;
    const thoughts = new Set(thinking.filter(inRound).map(({ text }) => text));
    return h(
      number === 0 && run.plan ? "div.step.continued" : "div.step",
      number > 0 && h("h3", `Search ${number}`),
      iterations.filter(inRound).map(search),
      [...thoughts].map((text) => words("p.thought", text)),
    );
  });
}

function search({ query, strategy, confidence }) {
  return h(
    "p.search",
    words("q", query),
    strategy !== "planned" && h("span.chip", STRATEGIES[strategy]),
    confidence !== null && h("small", `${percent(confidence)} sure`),
  );
}
