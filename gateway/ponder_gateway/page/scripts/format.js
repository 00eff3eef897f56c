// Figures and the API's words, as people read them.

const NOTHING = "–";

const known = (show) => (value) => (value === null || value === undefined ? NOTHING : show(value));

export const number = known((value) => value.toLocaleString("en", { maximumFractionDigits: 1 }));
export const percent = known((share) => `${Math.round(share * 100)}%`);
export const duration = known((ms) =>
  ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`,
);
export const counted = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;
export const when = (time) =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
/** A day of the calendar is the same in every time zone. */
export const day = (date) =>
  new Date(date).toLocaleDateString([], { dateStyle: "medium", timeZone: "UTC" });
const timeOf = (ms) => new Date(ms).toISOString().slice(11, 19);
/** As players show it: 0:07, 14:05 or 1:02:03. */
export const clock = (ms) => timeOf(ms).replace(/^00:0?|^0/, "");
export const joined = (...parts) => parts.filter(Boolean).join(" · ");

export const INTENTS = {
  single_fact: "Single fact",
  multi_part: "Several parts",
  comparison: "Comparison",
  exploration: "Exploration",
  how_to: "How-to",
};

export const STRATEGIES = {
  planned: "As planned",
  hop: "Following a lead",
  relax: "Relaxed",
  rewrite: "Rewritten",
  pivot: "Pivoted",
};

export const STOP_REASONS = {
  sufficient: "Found enough",
  no_progress: "Nothing more to find",
  max_iterations: "Used every round",
  deadline: "Ran out of time",
  cancelled: "Stopped",
};

export const DATE_SOURCES = {
  caller: "as given",
  name: "by its name",
  front_matter: "by its front matter",
  heading: "by its heading",
  mail_header: "by its mail header",
  properties: "by its properties",
};

export const IMPORTANCE = { high: "Key", medium: "Supporting", low: "Context" };

const VERDICTS = { answered: "Answered", partial: "Partly answered", insufficient: "Not answered" };
const STATUSES = { queued: "Waiting", running: "Running", failed: "Failed", cancelled: "Stopped" };

export const outcomeOf = (run) =>
  STATUSES[run.status] ?? VERDICTS[run.answer?.verdict] ?? "Searched";

/** What stands for words of a document that is gone. The run's caveats say so, once. */
export const isWithheld = (text) => text === "(erased)" || text === "(hidden)";

/** A hop searches for the names in a passage. Its `query` is only what is left of the question. */
export const searchesOf = (run) =>
  run.iterations.filter(({ strategy, query }) => strategy !== "hop" && !isWithheld(query));

export const searchTermsOf = (run) => [...new Set(searchesOf(run).map(({ query }) => query))];

export function labelOfSearch({ strategy, query }) {
  if (strategy === "hop") return "Names in the passages found";
  return isWithheld(query) ? "A search whose words are not shown" : query;
}

export const fileNameOf = (name) => name.split(/[/\\]/).pop();

const CONTAINER = /\.(zip|mbox|eml|msg)$/i;

/** Its name inside an archive, a mailbox or a message, if it came in one. */
export function memberOf({ documentId, source }) {
  const inner = CONTAINER.test(source ?? "") && documentId !== source;
  return inner ? documentId.replace(/^.*\.(zip|mbox|eml|msg)#/is, "") : "";
}

/** The name that says what kind of file it was. */
export const fileOf = (place) => memberOf(place) || (place.source ?? "");

/** Where a citation or a passage stands in its document. */
export function placeOf(place) {
  const { date, page, section, row, startMs, speaker } = place;
  const time = startMs !== undefined && timeOf(startMs);
  const leaf = /\.(ppt[xm]|odp)$/i.test(fileOf(place)) ? "slide" : "page";
  const within = [page && `${leaf} ${page}`, section, row && `row ${row}`, time, speaker];
  return joined(date && day(date), ...within);
}

/** The folder of someone else's file comes as a code, which means nothing to a reader. */
export const withoutAlias = (name) => name?.replace(/^~[0-9a-f]{12}(?=\/)/, "…");

/** A line is cut at its end, which is the only part of an absolute path that tells files apart. */
export const shortPath = (name) =>
  withoutAlias(name)?.replace(/^(?:[A-Z]:)?[\\/].+[\\/].+(?=(?:[\\/][^\\/]+){2}$)/i, "…");

export const titleOf = ({ title, documentId, id }) => title || documentId || id;

/** The API counts code points, and JavaScript counts UTF-16 units. Offsets must be in order. */
export function unitsAt(text, offsets) {
  let [points, units] = [0, 0];
  return offsets.map((offset) => {
    for (; points < offset && units < text.length; points += 1) {
      units += text.codePointAt(units) > 0xffff ? 2 : 1;
    }
    return units;
  });
}
