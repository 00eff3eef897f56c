// How the organisation's questions have fared.

import { get } from "../api.js";
import { figures, h, pageHeading, tab, tabBar } from "../dom.js";
import { INTENTS, counted, duration, number, percent } from "../format.js";
import { bars, columns } from "./charts.js";
import { dayOf, lastDays, timeZone } from "./period.js";

const PERIODS = ["7", "30", "90"];

// Each figure's title, how it is shown, and the top of its scale if it has one.
const FIGURES = {
  count: ["Questions", number],
  successRate: ["Success rate", percent, 1],
  confidence: ["Confidence", percent, 1],
  latencyMs: ["Time to answer", duration],
  rounds: ["Rounds of search", number],
  rating: ["Rating, of 5", number, 5],
  refinementRate: ["Needed refining", percent, 1],
  decompositionMs: ["Time to plan", duration],
};

export async function analyticsView(chosen) {
  const period = PERIODS.includes(chosen) ? chosen : "30";
  const dates = lastDays(+period);
  const since = dates[0].toISOString();
  const analytics = await get("api/analytics", { since, timeZone: timeZone() });
  const tabs = PERIODS.map((days) => tab(`#/analytics/${days}`, days === period, `${days} days`));
  return h(
    "div.view.wide.stack",
    pageHeading("Analytics"),
    tabBar("Period", tabs),
    analytics.overall.count
      ? report(analytics, dates)
      : h("p.empty", "No questions in this period."),
  );
}

function report({ overall, intents, days }, dates) {
  const byDay = (name) =>
    dates.map((date) => [
      date.toLocaleDateString([], { day: "numeric", month: "short" }),
      days.find(({ day }) => day === dayOf(date))?.[name],
    ]);
  const byIntent = (name) =>
    intents.map((one) => [INTENTS[one.intent] ?? "Not planned", one[name]]);
  const all = Object.entries(FIGURES);
  const tiles = all.slice(0, 5).map(([name, [title, show]]) => [title, show(overall[name])]);
  const ratings = h("small", ` ${counted(overall.ratingCount, "rating")}`);
  return [
    figures([...tiles, [FIGURES.rating[0], [number(overall.rating), ratings]]]),
    h("h2", "By day"),
    h(
      "div.charts",
      columns("Questions", byDay("count"), (count) => number(count ?? 0)),
      columns("Time to answer", byDay("latencyMs"), duration),
    ),
    h("h2", "By kind of question"),
    h(
      "div.charts",
      all.map(([name, [title, ...scale]]) => bars(title, byIntent(name), ...scale)),
    ),
  ];
}
