// The box that a question is typed in.

import { fill, h } from "../dom.js";
import { icon } from "../icons.js";

const LONGEST_QUESTION = 2000;

/** `ask(fields)` is called with the question. While `setBusy(stop)` holds, Stop takes its place. */
export function composer(options, ask) {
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
    onclick: () => (stop ? stop() : form.requestSubmit()),
  });
  const form = h(
    "form.composer",
    { onsubmit, oninput: () => fill(scope, options.describe()) },
    input,
    options.element,
    h("div.row", toggle, button),
  );
  let stop;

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
    const query = input.value.trim();
    if (stop || !query) return;
    input.value = "";
    unfold(false);
    ask({ query, ...options.read() });
  }

  function setBusy(stopping) {
    stop = stopping;
    button.title = button.ariaLabel = stop ? "Stop" : "Ask";
    fill(button, icon(stop ? "stop" : "send"));
  }

  options.element.addEventListener("invalid", () => unfold(true), { capture: true });
  setBusy();
  return { element: form, setBusy, restore: (query) => (input.value ||= query) };
}
