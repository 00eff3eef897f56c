// The cards under an answer: one for each quote, which opens its document.

import { bar, fill, h, unseen, words } from "../dom.js";
import {
  IMPORTANCE,
  clock,
  isWithheld,
  joined,
  memberOf,
  percent,
  placeOf,
  titleOf,
  unitsAt,
  withoutAlias,
} from "../format.js";
import { icon } from "../icons.js";
import { isPdf, originalLink } from "../original.js";
import { openReader } from "../reader.js";
import { addressOf } from "../sources/link.js";
import { cellsIn, fieldsOf, isRow, readRows, rowsIn } from "../tables/rows.js";
import { glimpseOf, quoteDrawer } from "../text.js";
import { documentOf } from "../transcript/player.js";
import { wordingOf } from "./steps.js";

const GLIMPSE = 200;
const NAMED = /^(?:(?<name>.+?): )?(?<value>.*)$/s;

/** The element, and `open(number)`, which unfolds one card and goes to it. */
export function citationCards(run) {
  const citations = run.answer?.citations ?? [];
  const cards = new Map(citations.map((citation) => [citation.number, card(citation, run)]));

  function open(number) {
    const chosen = cards.get(number);
    chosen.open = true;
    chosen.querySelector("summary").focus({ preventScroll: true });
    chosen.scrollIntoView({ block: "nearest" });
  }

  const element = cards.size > 0 && h("div.sources", h("h3.label", "Sources"), [...cards.values()]);
  return { element, open };
}

function card(citation, run) {
  const { number, importance, score, subQueryIds, source, documentId } = citation;
  const subQueries = run.agentic?.subQueries ?? [];
  const finders = subQueries
    .filter(({ id }) => subQueryIds.includes(id))
    .map((step) => wordingOf(step, run.iterations))
    .filter((text) => !isWithheld(text));
  const excerpts = run.answer.sections
    .flatMap((section) => section.excerpts)
    .filter((excerpt) => excerpt.citation === number)
    .sort((one, other) => one.start - other.start);
  const place = joined(placeOf(citation), citation.changed && "changed since");
  const name = h("span", words("b", titleOf(citation)), " ", words("small", place));
  const origin = joined(withoutAlias(source ?? documentId), memberOf(citation), placeOf(citation));
  const read = () => openReader(citation, { quote: citation.quote });
  const { glimpse, body, ontoggle } = (isRow(citation) ? asCells : asQuote)(citation, excerpts);
  const play = Number.isInteger(citation.startMs) && playButton(citation);
  return h(
    `details.card.${importance}`,
    { ontoggle: play ? play.ontoggle : ontoggle },
    h(
      "summary",
      h(`span.marker.${importance}`, number),
      h("span.named", name, words("small.glimpse", glimpse.slice(0, GLIMPSE))),
      h("span.importance", IMPORTANCE[importance]),
      h("span.relevance", bar(score), unseen("Relevance "), percent(score)),
    ),
    h(
      "div.stack",
      body,
      h(
        "dl.facts",
        finders.length > 0 && [h("dt", "Found by"), finders.map((text) => words("dd", text))],
        [h("dt", "Source"), words("dd", origin)],
        [h("dt", "Collection"), h("dd", citation.collection)],
        citation.url && [h("dt", "Address"), h("dd", addressOf(citation))],
      ),
      h(
        "div.row",
        h("button", { onclick: read }, icon("document"), "Open the document"),
        play?.element,
        isPdf(citation) && originalLink(citation),
      ),
    ),
  );
}

/** Only the document knows whether its times are those of a recording that may be played. */
function playButton(citation) {
  const onclick = () => openReader(citation, { quote: citation.quote, play: true });
  const label = [icon("play"), `Play from ${clock(citation.startMs)}`];
  const element = h("button.primary", { hidden: true, onclick }, label);

  async function ontoggle({ target }) {
    if (target.open) element.hidden = !(await documentOf(citation).catch(() => null))?.recording;
  }

  return { element, ontoggle };
}

const asQuote = (citation, excerpts) => ({
  glimpse: glimpseOf(citation.quote, citation),
  body: words("blockquote", marked(citation, excerpts)),
});

/** A row's cells under their names, which the table is asked for: not every row spells them out. */
function asCells(citation, excerpts) {
  const { quote, start } = citation;
  const cells = cellsIn(quote);
  const plain = (text) => text.replaceAll("\\|", "|");
  const body = h("dl.cells");

  function show(known) {
    const fields = cells.map(({ text, at }, index) => {
      const { name, value } = known[index] ?? NAMED.exec(plain(text)).groups;
      const [from, to] = [at, at + text.length].map((n) => start + [...quote.slice(0, n)].length);
      const isChecked = excerpts.some((excerpt) => excerpt.start < to && excerpt.end > from);
      return h("div", words("dt", name), words("dd", isChecked ? h("mark", value) : value));
    });
    fill(body, fields);
  }

  async function ontoggle({ target }) {
    const found = target.open && (await readRows(citation, start, 0).catch(() => null));
    const known = found && fieldsOf(rowsIn(quote, citation)[0], found.rows[0], found.table);
    if (known) show(known);
  }

  show([]);
  return { glimpse: joined(...cells.map(({ text }) => plain(text))), body, ontoggle };
}

/** The quote, with the words that the answer was checked against marked. */
function marked(citation, excerpts) {
  const { quote, start } = citation;
  const draw = quoteDrawer(quote, citation);
  const edges = [0];
  for (const excerpt of excerpts) {
    const after = edges.at(-1);
    edges.push(Math.max(after, excerpt.start - start), Math.max(after, excerpt.end - start));
  }
  return unitsAt(quote, edges).map((from, index, all) => {
    const to = all[index + 1];
    return draw(from, to, index % 2 ? [from, to] : undefined);
  });
}
