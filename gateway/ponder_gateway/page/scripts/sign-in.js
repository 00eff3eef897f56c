// The screen that asks who is there.

import { request } from "./api.js";
import { checkbox, field, fill, h } from "./dom.js";
import { failure } from "./notices.js";
import { leaveForProvider, providerHost } from "./provider.js";
import { begin, session } from "./session.js";

/** `refused` is why the provider's sign-in has just failed, if it has. */
export async function signInView(refused) {
  const provider = await providerHost();
  const lasting = checkbox("Remember me on this device");
  const why = refused ?? (session.refusal && new Error(session.refusal));
  const trouble = h("div.trouble", why && failure(why));
  const complain = (error) => fill(trouble, failure(error));
  const form = keyForm(lasting.control, complain, !provider);

  // The provider would send the same account straight back.
  const afresh = refused?.status === 403;
  const onclick = () =>
    leaveForProvider({ lasting: lasting.control.checked, afresh }).catch(complain);
  const label = afresh ? "Use another account" : `Continue with ${provider}`;
  const ways = provider
    ? [
        h("button.primary", { onclick, "data-focus": true }, label),
        lasting,
        h("details", h("summary", "Use an API key or a token"), form),
      ]
    : form;
  if (!provider) form.lastChild.before(lasting);

  const lead = provider
    ? "Use your account at your organisation."
    : "This Ponder needs an API key. Whoever runs it can give you one.";
  return h(
    "div.sign-in.stack",
    h("img", { src: "page/icon.svg", alt: "", width: 44, height: 44 }),
    h("h1", "Sign in"),
    h("p.muted", lead),
    trouble,
    ways,
  );
}

function keyForm(lasting, complain, isOnlyWay) {
  const input = h("input", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*", // What a header can hold.
    title: "A key has only Latin letters, digits and punctuation.",
    autocomplete: "current-password",
    "data-focus": isOnlyWay,
  });
  const submit = h(isOnlyWay ? "button.primary" : "button", "Continue");

  async function onsubmit(event) {
    event.preventDefault();
    const token = input.value.trim();
    submit.disabled = true;
    try {
      await request("api/me", { as: { Authorization: `Bearer ${token}` } });
      begin({ token }, lasting.checked);
    } catch (error) {
      const isWrongKey = error.status === 401 && token.split(".").length !== 3;
      complain(isWrongKey ? new Error("That key was not accepted.") : error);
      submit.disabled = false;
      input.select();
    }
  }

  return h("form.stack", { onsubmit }, field("API key", input), submit);
}
