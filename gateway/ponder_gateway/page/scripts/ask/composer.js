// The box that a question is typed in.

import { fill, h } from "../dom.js";
import { icon } from "../icons.js";

const LONGEST_QUESTION = 2000;
// So that the second half of a double click or tap is not taken for Stop.
const SETTLING_MS = 500;

/**
 * `ask` is called with the question's fields, and `onchange` whenever they change. While
 * `setBusy(stop)` holds, Stop takes the place of Ask.
 */
export function composer(options, { ask, onchange }) {
  const input = h("textarea", {
    "aria-label": "Question",
    placeholder: "Ask about your documents",
    rows: 1,
    dir: "auto",
    "data-focus": true,
    oninput: checkLength,
    onkeydown(event) {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      form.requestSubmit();
    },
  });
  const scope = h("span", options.describe());
  const toggle = h(
    "button.quiet.scope",
    { type: "button", "aria-expanded": "false", onclick: () => unfold(options.element.hidden) },
    icon("options"),
    h("span.unseen", "Search options: "),
    scope,
  );
  const button = h("button.primary.square", {
    type: "button",
    onclick({ detail: clicks }) {
      if (clicks > 1 || button.ariaDisabled) return;
      if (stop) return stop();
      form.requestSubmit();
      button.ariaDisabled = true;
      setTimeout(() => (button.ariaDisabled = null), SETTLING_MS);
    },
  });
  const form = h(
    "form.composer",
    { onsubmit, oninput },
    input,
    options.element,
    h("div.row", toggle, button),
  );
  let stop;

  const read = () => ({ query: input.value.trim(), ...options.read() });

  function oninput() {
    fill(scope, options.describe());
    onchange(read());
  }

  function type(query) {
    input.value = query;
    checkLength();
    oninput();
  }

  // Not `maxlength`, which would cut a pasted question without a word.
  function checkLength() {
    const tooLong = [...input.value].length > LONGEST_QUESTION;
    input.setCustomValidity(tooLong ? `A question is at most ${LONGEST_QUESTION} characters.` : "");
  }

  function unfold(open) {
    options.element.hidden = !open;
    toggle.setAttribute("aria-expanded", open);
  }

  function onsubmit(event) {
    event.preventDefault();
    const question = read();
    if (stop || !question.query) return;
    type("");
    unfold(false);
    ask(question);
  }

  function setBusy(stopping) {
    stop = stopping;
    button.title = button.ariaLabel = stop ? "Stop" : "Ask";
    fill(button, icon(stop ? "stop" : "send"));
  }

  options.element.addEventListener("invalid", () => unfold(true), { capture: true });
  setBusy();
  return { element: form, setBusy, read, type };
}
