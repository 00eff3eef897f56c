// An answer's text, with each section marked by its importance and by whether it held up.

import { fill, h, unseen, withCommands, words } from "../dom.js";
import { isWithheld, unitsAt } from "../format.js";
import { icon } from "../icons.js";
import { markdown } from "../markdown/blocks.js";
import { pieces } from "../markdown/inline.js";
import { notice } from "../notices.js";

const JOBS = {
  "llm.planner": "planning",
  "llm.tables": "reading tables",
  "llm.judge": "judging",
  "llm.writer": "writing",
};

/** What went wrong. A language model's fault is told once, with the jobs that it cost. */
function causes(failures) {
  const byCause = Map.groupBy(failures, (one) => (one.part in JOBS ? one.reason : one.message));
  return [...byCause.values()].map((alike) => {
    const jobs = new Set(alike.map(({ part }) => JOBS[part]).filter(Boolean));
    const lost = `Ponder did the ${new Intl.ListFormat("en-GB").format(jobs)} without it.`;
    return jobs.size ? `${alike[0].message} ${lost}` : alike[0].message;
  });
}

const isDoubtful = ({ problem, citations, supported }) =>
  Boolean(problem) || (citations.length > 0 && !supported);

/** Without `sections` and `citations`, it is a draft that is still being written. */
export function answerText({ text, sections = [], citations = [] }, openCitation) {
  const starts = unitsAt(
    text,
    sections.map(({ start }) => start),
  );
  const sectionAt = (at) => sections[starts.findLastIndex((start) => start <= at)];
  const lastOf = new Map();

  function claim(selector, section) {
    const element = h(selector);
    if (section && (section.citations.length || isDoubtful(section))) {
      element.classList.add("claim", isDoubtful(section) ? "doubtful" : section.importance);
      lastOf.set(section, element);
    }
    return element;
  }

  function marker(number) {
    const citation = citations.find((cited) => cited.number === number);
    if (!citation) return sections.length ? `[${number}]` : h("span.marker", number);
    const onclick = () => openCitation(number);
    return h(`button.marker.${citation.importance}`, { onclick }, unseen("Source "), number);
  }

  function drawn({ kind, text: shown, tags }) {
    const node = kind === "marker" ? marker(+shown) : kind === "code" ? h("code", shown) : shown;
    return tags.reduceRight((inner, tag) => h(tag, inner), node);
  }

  function inline(source, offset) {
    const spans = new Map();
    for (const piece of cutAt(starts, pieces(source, offset))) {
      const section = sectionAt(piece.at);
      if (!spans.has(section)) spans.set(section, claim("span", section));
      spans.get(section).append(drawn(piece));
    }
    return [...spans.values()];
  }

  function code(source, at) {
    const block = claim("div", sectionAt(at));
    block.append(h("pre", { tabindex: 0 }, h("code", source)));
    return block;
  }

  /** One that is a single section is marked as a whole, and not cell by cell. */
  function table(from, to, build) {
    if (sectionAt(from) !== sectionAt(to)) return build(inline);
    const cell = (source, at) => [...pieces(source, at)].map(drawn);
    return fill(claim("div", sectionAt(from)), build(cell));
  }

  const prose = h("div.prose", markdown(text, { inline, code, table }));
  for (const [section, element] of lastOf) {
    if (isDoubtful(section)) element.after(doubt(section));
  }
  return prose;
}

function* cutAt(offsets, uncut) {
  for (let piece of uncut) {
    for (const offset of piece.kind === "text" ? offsets : []) {
      const length = offset - piece.at;
      if (length <= 0 || length >= piece.text.length) continue;
      yield { ...piece, text: piece.text.slice(0, length) };
      piece = { ...piece, text: piece.text.slice(length), at: offset };
    }
    yield piece;
  }
}

const doubt = ({ problem }) =>
  h("span.doubt", icon("warning"), problem ? `Not supported: ${problem}` : "Not checked");

const LOSSES = {
  "index:incomplete": "Documents were still being indexed, so some were not searched.",
  decomposition: "The planner was out of reach, so the question was searched as typed.",
  evaluation: "The judge was out of reach, so nothing here was checked.",
  retrieval: "The library is out of reach, so what came from it is hidden for now.",
};

/** What the reader should know before trusting a run's answer. */
export function caveats(run) {
  const { answer, degraded, usage } = run;
  const explained = usage?.failures ?? [];
  const lost = degraded
    .filter((loss) => !explained.some(({ part, reason }) => loss === `${part}:${reason}`))
    .map((loss) =>
      loss.endsWith(":language")
        ? "The models do not read this language, so keywords decided."
        : (LOSSES[loss] ?? "Part of Ponder was not available."),
    );
  const notes = new Set(
    [
      run.status === "cancelled" && "Stopped. This is what had been found by then.",
      run.purged && "A document that this run consulted was erased, and its words with it.",
      run.withheld && "Some of this is hidden, along with a document that it came from.",
      ...causes(explained),
      ...lost,
    ].filter((note) => note && !isWithheld(note)),
  );
  const unsaid = answer?.missing.filter((gap) => !answer.text.replaceAll("\\", "").includes(gap));
  const missing = h(
    "ul",
    unsaid?.map((gap) => words("li", gap)),
  );
  return [
    unsaid?.length > 0 && notice("warning", h("p", "Not found:"), missing),
    notes.size > 0 &&
      notice(
        "warning",
        [...notes].map((note) => h("p", withCommands(note))),
      ),
  ];
}
