// A paged listing of the API, which the server searches and sorts. It keeps its place.

import { get } from "../api.js";
import { fill, h, select } from "../dom.js";
import { counted } from "../format.js";
import { icon } from "../icons.js";
import { recall, remember } from "../kept.js";
import { announce } from "../notices.js";
import { retrying } from "../retrying.js";
import { selection } from "./selection.js";

const PAGE = 50;
const TYPING_MS = 200;
const LONGEST_SEARCH = 200;

/**
 * `choices` maps each parameter that the user may set to its `label` and its `options`.
 * `entriesOf(page, drop)` gives entries `{key, title, detail, content, remove}`.
 * Without `deletion`, which `selection` explains, nothing can be selected.
 */
export async function listing(described, signal) {
  const { url, query, noun, placeholder, choices, entriesOf, empty, deletion } = described;
  const name = `list.${url}?${new URLSearchParams(query)}`;
  const place = { asked: {}, shown: PAGE, top: 0, unfolded: [], ...recall(name) };
  const keep = (changes) => remember(name, Object.assign(place, changes));
  const chosen = selection(noun, deletion);
  const list = h("ul.listing");
  const nothing = h("p.empty");
  const more = h("button", { onclick: () => load(place.shown + PAGE, cursor) }, "Show more");
  const search = h("input", {
    type: "search",
    value: place.asked.search,
    maxlength: LONGEST_SEARCH,
    placeholder,
    "aria-label": `Search the ${noun}s`,
    oninput() {
      clearTimeout(typing);
      typing = setTimeout(() => ask({ search: search.value.trim() }), TYPING_MS);
    },
  });
  const menus = Object.entries(choices).map(([parameter, { label, options }]) =>
    select(options, place.asked[parameter], {
      "aria-label": label,
      onchange: ({ target }) => ask({ [parameter]: target.value }),
    }),
  );
  const tools = h("div.tools", h("label.search-box", icon("search"), search), menus);
  let [entries, loads] = [[], 0];
  let cursor, typing;

  async function ask(changes) {
    keep({ asked: { ...place.asked, ...changes } });
    await load(PAGE);
    announce(`${counted(entries.length, noun)}${cursor ? " and more" : ""}`);
  }

  /** Until `wanted` are on show: from the first, or going on from a cursor. */
  async function load(wanted, next) {
    const [own, found] = [(loads += 1), next ? [...entries] : []];
    do {
      const asked = { ...query, ...place.asked, limit: PAGE, cursor: next };
      const page = await retrying(() => get(url, asked));
      if (own !== loads) return;
      found.push(...entriesOf(page, chosen.drop).map(withElement));
      next = page.nextCursor;
    } while (next && found.length < wanted);
    [entries, cursor] = [found, next];
    keep({ shown: Math.max(PAGE, entries.length) });
    draw();
  }

  function withElement(entry) {
    const element = h("li", chosen.boxFor(entry), entry.content);
    const folder = element.querySelector("details");
    if (folder) folder.open = place.unfolded.includes(entry.key);
    folder?.addEventListener("toggle", () => {
      const others = place.unfolded.filter((key) => key !== entry.key);
      keep({ unfolded: folder.open ? [...others, entry.key] : others });
    });
    return Object.assign(entry, { element });
  }

  function draw() {
    const isAsked = Object.values(place.asked).some(Boolean);
    list.replaceChildren(...entries.map(({ element }) => element));
    fill(nothing, isAsked ? `No ${noun} matches.` : empty);
    nothing.hidden = entries.length > 0;
    tools.hidden = !(entries.length || isAsked);
    more.hidden = !cursor;
    chosen.offer(entries);
  }

  await load(place.shown);
  return {
    element: h("div.list", tools, chosen.bar, list, nothing, h("div.row", more)),
    refresh: () => load(place.shown),
    /** For when its view is on the page. */
    onshown() {
      scrollTo({ top: place.top, behavior: "instant" });
      addEventListener("scroll", () => keep({ top: scrollY }), { signal });
    },
  };
}
