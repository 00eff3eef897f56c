// A field that holds several values, and asks the server for those that fit what is typed.

import { fill, h, words } from "../dom.js";
import { iconButton } from "../icons.js";

const TYPING_MS = 150;
const LONGEST_SEARCH = 200;
const MOVES = { ArrowDown: 1, ArrowUp: -1 };

let made = 0;

/**
 * `suggest(search)` resolves to a list of `{value, title, detail}`. `nameOf(value)` is what a
 * chosen one shows. What is typed and not picked counts too, so no filter is silently dropped.
 */
export function picker({ label, placeholder, given, suggest, nameOf = (value) => value }) {
  const id = `picker-${(made += 1)}`;
  const chips = h("ul.chosen", { "aria-label": `${label} chosen` });
  // A press on the list must not take the focus, whose loss closes it.
  const onmousedown = (event) => event.preventDefault();
  const list = h("ul", { id: `${id}-list`, role: "listbox", "aria-label": "Suggestions" });
  const note = h("p.muted", { role: "status" });
  const popup = h("div.suggestions", { onmousedown }, list, note);
  const input = h("input", {
    id,
    placeholder,
    role: "combobox",
    maxlength: LONGEST_SEARCH,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    "aria-autocomplete": "list",
    "aria-controls": list.id,
    onclick: look,
    onblur: close,
    onkeydown,
    oninput() {
      close();
      typing = setTimeout(look, TYPING_MS);
    },
  });
  const box = h("div.picker", chips, input, popup);
  let [chosen, offered, active, looks] = [given, [], 0, 0];
  let typing;

  async function look() {
    const own = (looks += 1);
    const { found = [], error } = await suggest(input.value.trim()).then(
      (found) => ({ found }),
      (error) => ({ error }),
    );
    if (own !== looks) return;
    offered = found.filter(({ value }) => !chosen?.includes(value));
    fill(list, offered.map(option));
    fill(note, error?.message ?? (!offered.length && "Nothing matches."));
    setOpen(true);
    activate(0);
  }

  function option({ value, title, detail }, at) {
    const attributes = { id: `${id}-${at}`, role: "option", onclick: () => pick(value) };
    return h("li.named", attributes, words("b", title), detail && words("small", detail));
  }

  function activate(at) {
    active = at;
    [...list.children].forEach((item, index) => (item.ariaSelected = index === at));
    input.setAttribute("aria-activedescendant", list.children[at]?.id ?? "");
    (list.children[at] ?? note).scrollIntoView({ block: "nearest" });
  }

  function setOpen(open) {
    popup.hidden = !open;
    input.ariaExpanded = open;
  }

  function close() {
    clearTimeout(typing);
    looks += 1;
    setOpen(false);
    input.removeAttribute("aria-activedescendant");
  }

  async function onkeydown(event) {
    const { key, isComposing } = event;
    if (isComposing) return;
    if (key === "Escape") close();
    if (key === "Backspace" && !input.value) choose(chosen?.slice(0, -1) ?? []);
    if (key !== "Enter" && !(key in MOVES)) return;
    event.preventDefault();
    if (key in MOVES) {
      if (popup.hidden) await look();
      else activate((active + MOVES[key] + offered.length) % offered.length);
      return;
    }
    if (popup.hidden && input.value.trim()) {
      close();
      await look();
    }
    if (!popup.hidden && offered.length) pick(offered[active].value);
  }

  function pick(value) {
    input.value = "";
    close();
    choose([...(chosen ?? []), value]);
  }

  function choose(values) {
    chosen = values.length ? values : undefined;
    showChosen();
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function showChosen() {
    fill(chips, chosen?.map(chip));
  }

  function chip(value) {
    function drop() {
      choose(chosen.filter((other) => other !== value));
      input.focus();
    }
    const name = nameOf(value);
    const dropping = iconButton("close", `Remove ${name}`, drop);
    return h("li", { title: value }, words("span", name), dropping);
  }

  close();
  showChosen();
  return {
    element: h("div.field.whole", h("label", { for: id }, label), box),
    values: () => (input.value.trim() ? [...(chosen ?? []), input.value.trim()] : chosen),
  };
}
