// A transcript by speaker and time, which follows its recording if it has one.

import { fill, h, words } from "../dom.js";
import { clock } from "../format.js";
import { textDrawer } from "../text.js";
import { linesOf } from "./lines.js";

// Lines laid out on each side at a time: several hours of talk.
const REACH = 800;
const VOICES = 4;
const MOVES = { ArrowUp: -1, ArrowDown: 1, Home: -Infinity, End: Infinity };

export const isSpoken = ({ sourceType, cues, outline }) =>
  (sourceType === "transcript" || cues?.length > 0) &&
  outline?.blocks?.some(({ wordsStart }) => Number.isInteger(wordsStart));

/** The words from `from` to `to` are marked. `scroller` is what it will be shown in. */
export function transcriptOf(whole, [from, to], { player, scroller }) {
  const draw = textDrawer(whole);
  const lines = linesOf(whole);
  const speakers = [...new Set(lines.map(({ speaker }) => speaker).filter(Boolean))];
  const timed = lines.flatMap((line, at) =>
    line.phrases.filter(({ ms }) => ms !== undefined).map((phrase) => ({ phrase, line, at })),
  );
  const list = h("ol.transcript", { "aria-label": "Transcript", onkeydown });
  const earlier = h("button", { onclick: () => reach(first - REACH, after) }, "Show earlier text");
  const later = h("button", { onclick: () => reach(first, after + REACH) }, "Show later text");
  const backLabel = "Back to what is playing";
  // While it shows, the reader has scrolled away and is left alone.
  const back = h("button.primary.back", { hidden: true, onclick: resume }, backLabel);
  let [first, after] = [0, 0];
  let current;
  let stop; // The one time that Tab reaches. Arrow keys reach the rest.

  function reach(start, end) {
    [first, after] = [Math.max(0, start), Math.min(lines.length, end)];
    fill(list, lines.slice(first, after).map((line) => (line.element ??= lineElement(line))));
    [earlier.hidden, later.hidden] = [first === 0, after === lines.length];
  }

  function lineElement(line) {
    const { speaker, phrases } = line;
    const said = words("p", phrases.map(phraseElement));
    if (!line.isTurn) return h("li.aside", said);
    const [{ ms }] = phrases;
    const label = `Play from ${clock(ms ?? 0)}${speaker ? `, ${speaker}` : ""}`;
    const attributes = { tabindex: -1, "aria-label": label, onclick: () => playFrom(ms) };
    line.button = player && ms !== undefined && h("button.time", attributes, clock(ms));
    const time = line.button || (ms !== undefined && h("span.time", clock(ms)));
    const voice = `voice-${speakers.indexOf(speaker) % VOICES}`;
    return h("li", time, speaker && words(`b.${voice}`, speaker), said);
  }

  function phraseElement(phrase) {
    const { start, end, ms } = phrase;
    const [on, off] = [from, to].map((edge) => Math.min(Math.max(edge, start), end));
    const mark = off > on && h("mark", draw(on, off));
    // A click that ends a selection is someone about to copy it.
    const onclick = player && ms !== undefined ? () => isSelecting() || playFrom(ms) : undefined;
    const pieces = [draw(start, on), mark, draw(off, end)];
    return (phrase.element = h("span", { onclick }, pieces));
  }

  function playFrom(ms) {
    back.hidden = true;
    player.playFrom(ms);
  }

  function resume() {
    back.hidden = true;
    keepInView();
    scroller.focus({ preventScroll: true });
  }

  function follow(ms) {
    const now = timed.findLast(({ phrase }) => phrase.ms <= ms);
    if (now === current) return;
    current?.line.element?.removeAttribute("aria-current");
    current?.phrase.element?.classList.remove("now");
    current = now;
    if (!now) return;
    if (back.hidden) keepInView();
    now.line.element?.setAttribute("aria-current", "true");
    now.phrase.element?.classList.add("now");
    if (!list.contains(document.activeElement)) offer(now.line.button);
  }

  function keepInView() {
    if (!current) return;
    if (current.at < first || current.at >= after) reach(current.at - REACH, current.at + REACH);
    if (!isInView(0.15)) current.phrase.element.scrollIntoView({ block: "center" });
  }

  function isInView(margin) {
    const own = current.phrase.element?.getBoundingClientRect();
    const { top, bottom, height } = scroller.getBoundingClientRect();
    const edge = margin * height;
    return own?.height > 0 && own.bottom > top + edge && own.top < bottom - edge;
  }

  function offer(button) {
    if (!list.contains(button || null)) return;
    if (stop) stop.tabIndex = -1;
    (stop = button).tabIndex = 0;
  }

  function onkeydown(event) {
    if (!(event.key in MOVES)) return;
    event.preventDefault();
    const buttons = [...list.querySelectorAll("button.time")];
    const wanted = buttons.indexOf(event.target) + MOVES[event.key];
    offer(buttons[Math.min(Math.max(wanted, 0), buttons.length - 1)]);
    stop.focus();
  }

  const cited = Math.max(0, lines.findIndex(({ end }) => end > from));
  reach(cited - REACH, cited + REACH);
  if (player) {
    list.classList.add("playable");
    offer(lines.slice(cited).find(({ button }) => button)?.button);
    player.watch({ ontime: follow, onseek: () => (back.hidden = true) });
    scroller.addEventListener("scroll", () => current && (back.hidden = isInView(0)));
  }
  return [earlier, list, later, back];
}

const isSelecting = () => !getSelection().isCollapsed;
