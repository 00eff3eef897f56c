// A conversation, or the start of one.

import { get, mayWrite, me, path, post } from "../api.js";
import { urlOfNamed } from "../conversations.js";
import { fill, h, words } from "../dom.js";
import { counted } from "../format.js";
import { icon } from "../icons.js";
import { failure } from "../notices.js";
import { listRecent } from "../sidebar.js";
import { composer } from "./composer.js";
import { offerForDrops } from "./dropping.js";
import { optionsPanel } from "./options.js";
import { isUnderWay } from "./thinking.js";
import { Turn } from "./turn.js";

const RECHECK_MS = 3000;

export async function askView(name, signal) {
  const [{ collections }, conversation] = await Promise.all([
    get("api/collections"),
    name && get(urlOfNamed(name)),
  ]);
  const documents = documentsIn(collections);
  if (!conversation && !documents) return emptyLibrary(signal);

  let conversationId = conversation?.id;
  const past = conversation ? conversation.turns : [];
  const opening = h("div.opening", conversation ? title(conversation.title) : welcome(documents));
  const turns = h("div.turns");
  const earlier = past.map((asked) => ({ ...asked, turn: add(asked.query) }));
  const runs = await Promise.all(
    earlier.map(({ runId, status, turn }) =>
      isUnderWay({ status }) ? get(path`api/runs/${runId}`) : turn.load(runId),
    ),
  );
  const trouble = h("div");
  const options = optionsPanel(collections, past.at(-1), runs.at(-1)?.mode);
  const box = composer(options, ask);
  const theirs = conversation && conversation.user !== me.user;
  const dock = h("div.dock", trouble, theirs ? notYours(conversation.user) : box.element);
  const view = h("div.view.ask", opening, turns, dock);
  offerForDrops(() => options.read().collections, signal);

  function add(query) {
    const turn = new Turn(query);
    turns.append(turn.element);
    return turn;
  }

  const cancel = (runId) => post(path`api/runs/${runId}/cancel`);

  async function watch(turn, runId) {
    box.setBusy(() => cancel(runId));
    await turn.watch(runId, signal);
    box.setBusy();
  }

  async function ask(question) {
    const turn = add(question.query);
    const starting = post("api/runs", { ...question, conversationId });
    fill(trouble);
    box.setBusy(async () => cancel((await starting).runId));
    turn.element.scrollIntoView();
    let accepted;
    try {
      accepted = await starting;
    } catch (error) {
      turn.element.remove();
      fill(trouble, failure(error));
      box.restore(question.query);
      box.setBusy();
      return;
    }
    if (!conversationId && !signal.aborted) {
      conversationId = accepted.conversationId;
      history.pushState(null, "", path`#/conversations/${conversationId}`);
      fill(opening, title(question.query));
      document.title = `${question.query} · Ponder`;
    }
    listRecent();
    await watch(turn, accepted.runId);
  }

  for (const { turn, runId } of earlier.filter(isUnderWay)) watch(turn, runId);
  view.addEventListener("shown", () => {
    if (past.length > 1) turns.lastChild.scrollIntoView({ behavior: "instant" });
  });
  return view;
}

const documentsIn = (collections) => collections.reduce((sum, one) => sum + one.documentCount, 0);

const title = (text) => words("h1.unseen", text);

const notYours = (user) =>
  h("p.muted", "Only ", words("bdi", user || "its asker"), " can continue this conversation.");

function welcome(documents) {
  const library = h("a", { href: "#/library" }, counted(documents, "document"));
  return [
    h("h1", "What would you like to know?"),
    h("p.muted", "Ponder searches your ", library, ", shows its thinking, and cites exact words."),
  ];
}

function emptyLibrary(signal) {
  // A command may be filling it just now.
  setTimeout(async function recheck() {
    const { collections = [] } = await get("api/collections").catch(() => ({}));
    if (signal.aborted) return;
    if (documentsIn(collections)) dispatchEvent(new Event("hashchange"));
    else setTimeout(recheck, RECHECK_MS);
  }, RECHECK_MS);
  const add = h("a.button.primary", { href: "#/library" }, icon("upload"), "Add documents");
  return h(
    "div.view.ask",
    h(
      "div.opening",
      h("h1", "First, add some documents"),
      h("p.muted", "Ponder answers only from what is in its library, and the library is empty."),
      mayWrite() ? add : h("p.muted", "Your key can only read. Ask someone who can add them."),
    ),
  );
}
