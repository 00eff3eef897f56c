// The screen that asks who is there.

import { request } from "./api.js";
import { checkbox, field, fill, h } from "./dom.js";
import { failure } from "./notices.js";
import { begin, session } from "./session.js";

export function signInView() {
  const input = h("input", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*", // What a header can hold.
    title: "A key has only Latin letters, digits and punctuation.",
    autocomplete: "current-password",
    "data-focus": true,
  });
  const lasting = checkbox("Remember it on this device");
  const submit = h("button.primary", "Continue");
  const trouble = h("div.trouble", session.refusal && failure(new Error(session.refusal)));

  async function onsubmit(event) {
    event.preventDefault();
    const token = input.value.trim();
    submit.disabled = true;
    try {
      await request("api/me", { as: { Authorization: `Bearer ${token}` } });
      begin({ token }, lasting.control.checked);
    } catch (error) {
      const isWrong = error.status === 401 && token.split(".").length !== 3;
      fill(trouble, failure(isWrong ? new Error("That key was not accepted.") : error));
      submit.disabled = false;
      input.select();
    }
  }

  return h(
    "form.sign-in.stack",
    { onsubmit },
    h("img", { src: "page/icon.svg", alt: "", width: 44, height: 44 }),
    h("h1", "Sign in"),
    h("p.muted", "This Ponder needs an API key. Whoever runs it can give you one."),
    trouble,
    field("API key", input),
    lasting,
    submit,
  );
}
