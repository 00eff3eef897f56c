// Sources: the places that the library is kept in step with. Only admins have them.

import { get } from "../api.js";
import { fill, h, pageHeading } from "../dom.js";
import { icon } from "../icons.js";
import { failure } from "../notices.js";
import { sourceCard } from "./card.js";
import { editSource } from "./form.js";

const BUSY_MS = 1000;
const IDLE_MS = 5000;
const NONE = "Connect a folder, a repository, a website or storage, and Ponder keeps it current.";

export async function sourcesView(_, signal) {
  const [list, trouble] = [h("ul.stack.connected"), h("div")];
  const empty = h("p.empty", NONE);
  const cards = new Map();
  let timer;
  let asked = 0;

  // A card is kept, so that what is open or has the focus in it stays so.
  function show({ sources }) {
    for (const [id, { element }] of cards) {
      if (sources.some((source) => source.id === id)) continue;
      element.remove();
      cards.delete(id);
    }
    for (const source of sources) {
      if (!cards.has(source.id)) {
        cards.set(source.id, sourceCard(refresh));
        list.append(cards.get(source.id).element);
      }
      cards.get(source.id).show(source);
    }
    empty.hidden = sources.length > 0;
    fill(trouble);
    lookAgainIn(sources.some(({ state }) => state !== "idle") ? BUSY_MS : IDLE_MS);
  }

  function lookAgainIn(ms) {
    clearTimeout(timer);
    if (!signal.aborted) timer = setTimeout(refresh, ms);
  }

  async function refresh() {
    const turn = (asked += 1);
    try {
      const reply = await get("api/sources");
      if (turn === asked) show(reply);
    } catch (error) {
      fill(trouble, failure(error));
      lookAgainIn(IDLE_MS);
    }
  }

  signal.addEventListener("abort", () => clearTimeout(timer));
  show(await get("api/sources"));
  const onclick = () => editSource(null, refresh);
  const add = h("button.primary", { onclick }, icon("plus"), "Add a source");
  return h("div.view.stack.sources-view", pageHeading("Sources", add), trouble, empty, list);
}
