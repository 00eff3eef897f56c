// Building elements. A string only ever becomes a text node or an attribute, never markup.

/** `h("a.quiet", {href, onclick}, ...children)`. The attributes are optional. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, children);
}

/** Replaces an element's children. Lists are flattened, and what is false or absent is left out. */
export function fill(element, ...children) {
  const shown = children.flat(Infinity).filter((child) => child || child === 0);
  element.replaceChildren(...shown);
  return element;
}

/** An element for words that someone else wrote, in any script and direction. */
export const words = (selector, ...children) => h(selector, { dir: "auto" }, children);

/** A server's message, with the commands that it puts in backticks set as code. */
export const withCommands = (message = "") =>
  message.split(/(?<=^|\s)`([^`]+)`/).map((part, at) => (at % 2 ? h("code", part) : part));

export const unseen = (text) => h("span.unseen", text);

export function field(label, control, hint) {
  return h("label.field", h("span", label), control, hint && h("small", hint));
}

/** `choices` maps each value to its label. */
export function select(choices, chosen, attributes = {}) {
  const options = Object.entries(choices).map(([value, label]) =>
    h("option", { value, selected: value === chosen }, label),
  );
  return h("select", attributes, options);
}

export function checkbox(label, attributes = {}) {
  return h("label.check", h("input", { type: "checkbox", ...attributes }), label);
}

/** A share from 0 to 1, drawn. Its figure belongs beside it, as text. */
export const bar = (share) => h("span.bar", { "aria-hidden": "true", "--share": share });

/** `classes` has one for each column that needs it. */
export function table(headings, rows, classes = []) {
  const head = h(
    "tr",
    headings.map((heading, at) => h("th", { scope: "col", class: classes[at] }, heading)),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      cells.map((cell, at) => h("td", { dir: "auto", class: classes[at] }, cell)),
    ),
  );
  return h("div.scroller", { tabindex: 0 }, h("table", h("thead", head), h("tbody", body)));
}

/** Tiles of `[label, value]`. */
export function figures(pairs) {
  return h(
    "dl.figures",
    pairs.map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );
}

export const tabBar = (label, ...tabs) => h("nav.tabs", { "aria-label": label }, tabs);

export const tab = (href, isCurrent, ...label) =>
  h("a", { href, "aria-current": isCurrent && "page" }, label);

export const pageHeading = (title, ...controls) =>
  h("header.page-heading", words("h1", title), h("div.row", controls));
