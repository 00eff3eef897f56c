import { key } from "./api.js";
import { checkbox, field, h } from "./dom.js";
import { failure } from "./notices.js";

export function signInView(refused) {
  const input = h("input", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*", // What a header can hold.
    title: "A key has only Latin letters, digits and punctuation.",
    autocomplete: "current-password",
    "data-focus": true,
  });
  const lasting = checkbox("Remember it on this device");

  function onsubmit(event) {
    event.preventDefault();
    key.keep(input.value.trim(), lasting.control.checked);
    location.reload();
  }

  return h(
    "form.sign-in.stack",
    { onsubmit },
    h("img", { src: "page/icon.svg", alt: "", width: 44, height: 44 }),
    h("h1", "Sign in"),
    h("p.muted", "This Ponder needs an API key. Whoever runs it can give you one."),
    refused && failure(new Error("That key was not accepted.")),
    field("API key", input),
    lasting,
    h("button.primary", "Continue"),
  );
}
