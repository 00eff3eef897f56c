// One question and all that follows from it, drawn from its events or from its record.

import { get, path } from "../api.js";
import { fill, h, words } from "../dom.js";
import { follow } from "../events.js";
import { outcomeOf } from "../format.js";
import { announce, failure } from "../notices.js";
import { mayPass, retrying } from "../retrying.js";
import { chartOf } from "../tables/chart.js";
import { actions } from "./actions.js";
import { answerText, caveats } from "./answer.js";
import { citationCards } from "./citations.js";
import { thinkingPanel } from "./thinking.js";

const unstarted = () => ({ status: "running", thinking: [], iterations: [], draft: "" });

// How each event changes the run so far.
const CHANGES = {
  plan: (run, plan) => ({ plan }),
  thinking: (run, thought) => ({ thinking: [...run.thinking, thought] }),
  iteration: (run, iteration) => ({ iterations: [...run.iterations, iteration] }),
  answer_delta: (run, { text }) => ({ draft: run.draft + text }),
  answer: (run, answer) => ({ answer }),
  reset: (run, { everything }) => ({
    ...(everything && { ...unstarted(), plan: null }),
    draft: "",
    answer: null,
  }),
};

export class Turn {
  #thinking = thinkingPanel();
  #understood = h("p.muted");
  #result = h("div.result");
  #trouble = h("div");
  #headline;
  #offersAfter;

  /** `offersAfter(run)` gives the buttons that the conversation adds to its actions. */
  constructor(query, offersAfter) {
    this.#offersAfter = offersAfter;
    const question = words("h2.question", query);
    this.element = h(
      "article.turn",
      question,
      this.#understood,
      this.#thinking.element,
      this.#result,
      this.#trouble,
    );
    this.#thinking.show(unstarted());
  }

  /** Follows the run from its first event to its last. */
  async watch(runId, signal) {
    let run = unstarted();
    let frame;
    const change = (changes) => {
      run = { ...run, ...changes };
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => this.#showSoFar(run));
    };
    const events = follow(path`api/runs/${runId}/events`, {
      signal,
      onoutage: () => change({ outage: true }),
    });
    try {
      for await (const [type, data] of events)
        change({ ...CHANGES[type]?.(run, data), outage: false });
    } catch {
      // The record says what became of the run, or why it cannot be had.
    }
    cancelAnimationFrame(frame);
    if (signal.aborted) return;
    this.#showSoFar(run);
    const ended = await this.load(runId);
    if (ended) announce(`${outcomeOf(ended)}. ${ended.answer?.shortAnswer ?? ""}`);
  }

  /** What the events brought stays on show, unless the run is no longer this person's to see. */
  async load(runId) {
    fill(this.#trouble);
    const { run, error } = await retrying(() => get(path`api/runs/${runId}`)).then(
      (run) => ({ run }),
      (error) => ({ error }),
    );
    this.#thinking.element.hidden = !run;
    if (run) {
      this.#showEnded(run);
      return run;
    }
    const again = mayPass(error) && h("button", { onclick: () => this.load(runId) }, "Try again");
    if (!again) fill(this.#result);
    fill(this.#trouble, failure(error, again));
  }

  #showSoFar(run) {
    const headline = this.#thinking.show(run);
    if (headline !== this.#headline) announce((this.#headline = headline));
    const cards = citationCards(run);
    const draft = !run.answer && run.draft && h("div.draft", answerText({ text: run.draft }));
    fill(this.#result, draft, run.answer && answerText(run.answer, cards.open), cards.element);
  }

  #showEnded(run) {
    const { answer, error } = run;
    const cards = citationCards(run);
    fill(this.#understood, understanding(run));
    this.#thinking.show(run);
    fill(
      this.#result,
      error && failure(error),
      answer && answer.verdict !== "answered" && h("p.verdict", outcomeOf({ answer })),
      answer && answerText(answer, cards.open),
      chartOf(answer?.working),
      caveats(run),
      cards.element,
      actions(run, this.#offersAfter(run)),
    );
  }
}

/** The words that a follow-up borrows, in brackets at its end, are only for searching. */
function understanding({ query, standaloneQuery }) {
  if (!standaloneQuery || standaloneQuery === query) return null;
  const borrowed = /\([^()]+\)(?=\??$)/.exec(standaloneQuery)?.[0];
  if (borrowed && !query.includes(borrowed)) return "Read together with the question before";
  return ["Understood as ", words("q", standaloneQuery)];
}
