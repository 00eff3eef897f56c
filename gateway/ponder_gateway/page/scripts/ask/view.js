// A conversation, or the start of one.

import { get, mayWrite, me, path, post } from "../api.js";
import { urlOfNamed } from "../conversations.js";
import { fill, h, words } from "../dom.js";
import { counted } from "../format.js";
import { icon } from "../icons.js";
import { failure } from "../notices.js";
import { mayPass, retrying } from "../retrying.js";
import { listRecent } from "../sidebar.js";
import { composer } from "./composer.js";
import { Draft } from "./draft.js";
import { offerForDrops } from "./dropping.js";
import { optionsPanel } from "./options.js";
import { isUnderWay } from "./thinking.js";
import { Turn } from "./turn.js";

const RECHECK_MS = 3000;

/** `collection` is where a new conversation is to look. */
export async function askView(name, signal, collection) {
  const [{ collections }, conversation] = await Promise.all([
    retrying(() => get("api/collections")),
    name && retrying(() => get(urlOfNamed(name))),
  ]);
  if (!conversation && !documentsIn(collections)) return emptyLibrary(signal);

  let conversationId = conversation?.id;
  const past = conversation ? conversation.turns : [];
  const theirs = conversation && conversation.user !== me.user;
  const opening = h("div.opening", conversation && title(conversation.title));
  const turns = h("div.turns");
  const earlier = past.map((asked) => ({ ...asked, turn: add(asked.query) }));
  const runs = await Promise.all(
    earlier.map(({ runId, status, turn }) =>
      isUnderWay({ status }) ? get(path`api/runs/${runId}`) : turn.load(runId),
    ),
  );
  const trouble = h("div");
  const draft = new Draft(name || `in ${collection ?? ""}`);
  const last = conversation && { ...past.at(-1).filter, mode: runs.at(-1)?.mode };
  const fields = draft.question ?? (last || { collections: firstScope(collections, collection) });
  const options = optionsPanel(collections, fields);
  const box = composer(options, { ask, onchange });
  const dock = h("div.dock", trouble, theirs ? notYours(conversation.user) : box.element);
  const view = h("div.view.ask", opening, turns, dock);
  box.type(fields.query ?? "");
  offerForDrops(options.within, signal);

  function onchange(question) {
    draft.keep(question);
    if (!conversationId) fill(opening, welcome(options.searchable(), options.within()));
  }

  function add(query) {
    const turn = new Turn(query, theirs ? () => [] : offersAfter);
    turns.append(turn.element);
    return turn;
  }

  /** Ways to put a run's question again. It goes as it was understood, and with today's options. */
  function offersAfter({ query, standaloneQuery, answer, filter }) {
    const again = () => ask({ ...box.read(), query: standaloneQuery ?? query });
    const searched = filter?.collections ?? ["default"];
    const elsewhere = collections.filter((one) => !searched.includes(one.name));
    const mayLieElsewhere =
      answer?.verdict === "insufficient" && !searched.includes("*") && documentsIn(elsewhere) > 0;
    const everywhere = () => (options.widen(), again());
    return [
      h("button.quiet.again", { onclick: again }, icon("again"), "Ask again"),
      mayLieElsewhere && h("button.again", { onclick: everywhere }, "Ask in all collections"),
    ];
  }

  const cancel = (runId) => retrying(() => post(path`api/runs/${runId}/cancel`));

  async function watch(turn, runId) {
    box.setBusy(() => cancel(runId));
    await turn.watch(runId, signal);
    box.setBusy();
  }

  async function ask(question) {
    const turn = add(question.query);
    // Left out of a follow-up, these would be taken from the turn before.
    if (conversationId) question.collections ??= ["default"];
    const starting = draft.send(question, conversationId);
    fill(trouble);
    box.setBusy(async () => cancel((await starting).runId));
    turn.element.scrollIntoView();
    let accepted;
    try {
      accepted = await starting;
    } catch (error) {
      turn.element.remove();
      box.setBusy();
      giveBack(question, error);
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

  function giveBack(question, error) {
    function onclick() {
      if (box.read().query === question.query) box.type("");
      ask(question);
    }
    if (!box.read().query) box.type(question.query);
    fill(trouble, failure(error, mayPass(error) && h("button", { onclick }, "Ask again")));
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

/** As with the API, that is `default`, unless it has nothing to search. */
function firstScope(collections, collection) {
  if (collection) return [collection];
  return documentsIn(collections.filter(({ name }) => name === "default")) ? undefined : ["*"];
}

function welcome(searched, [first, ...others]) {
  const href = others.length || first === "*" ? "#/library" : path`#/library/${first}`;
  const library = h("a", { href }, counted(documentsIn(searched), "document"));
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
