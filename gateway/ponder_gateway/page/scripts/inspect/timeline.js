// When each stage and each sub-query ran, on one clock.

import { h, words } from "../dom.js";
import { duration, labelOfSearch } from "../format.js";

const STAGES = {
  plan: "Plan",
  search: "Search",
  judge: "Judge",
  replan: "Replan",
  write: "Write",
  verify: "Verify",
};

export function timeline({ stages, iterations }) {
  const spans = stages.flatMap((stage) => {
    const isOwn = ({ startMs }) => stage.name === "search" && startMs === stage.startMs;
    const searched = iterations.filter(isOwn);
    return [
      { ...stage, label: labelOf(stage), kind: stage.service },
      ...searched.map((one) => ({ ...one, label: labelOfSearch(one), kind: "sub-query" })),
    ];
  });
  if (!spans.length) return h("p.empty", "Nothing has been timed.");
  const total = Math.max(1, ...spans.map(({ startMs, durationMs }) => startMs + durationMs));
  const rows = spans.map(({ label, kind, startMs, durationMs }) =>
    h(
      `li.${kind}`,
      h("span.name", { title: label, dir: "auto" }, label),
      h("span.track", h("i", { "--from": startMs / total, "--share": durationMs / total })),
      h(
        "small",
        h("span.unseen", `${kind}, from ${duration(startMs)}, for `),
        duration(durationMs),
      ),
    ),
  );
  const kinds = [...new Set(spans.map(({ kind }) => kind))];
  const legend = kinds.map((kind) => words(`span.${kind}`, h("i"), kind));
  return [h("ol.timeline", rows), h("div.row.legend", { "aria-hidden": "true" }, legend)];
}

function labelOf({ name, round }) {
  const numbered = round > 0 && name !== "write" && name !== "verify";
  return `${STAGES[name] ?? name}${numbered ? ` ${round}` : ""}`;
}
