// A plan's steps as people read them. The API writes `#1` for an answer that is yet to be found.

const PLACEHOLDER = /\{q(\d+)\}/g;

/** As it was last searched for or, until then, with what it waits for in words. */
export function wordingOf({ id, text, template }, iterations) {
  if (!template || text !== template.replace(PLACEHOLDER, "#$1")) return text;
  const searched = iterations.findLast(
    ({ subQueryId, strategy }) => subQueryId === id && strategy === "planned",
  );
  return searched?.query ?? template.replace(PLACEHOLDER, "[the answer to step $1]");
}
