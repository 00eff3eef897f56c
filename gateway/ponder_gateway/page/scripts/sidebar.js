// The navigation: a column on a wide screen, and a bar with a menu on a narrow one.

import { get, me, path } from "./api.js";
import { fill, h, words } from "./dom.js";
import { joined } from "./format.js";
import { icon, iconButton } from "./icons.js";
import { signOut } from "./provider.js";
import { session } from "./session.js";

const THEME = "ponder.theme";
const RECENT = 20;
const PLACES = [
  ["#/", "plus", "New question"],
  ["#/library", "library", "Library"],
  ["#/history", "history", "History"],
  ["#/analytics", "chart", "Analytics"],
];
const FOR_ADMINS = [
  ["#/unanswered", "question", "Unanswered"],
  ["#/sources", "sync", "Sources"],
];

const recent = h("ul.recent");

export function sidebar() {
  const menu = iconButton("menu", "Menu", () => setOpen(menu.ariaExpanded !== "true"));
  const setOpen = (open) => menu.setAttribute("aria-expanded", open);
  const skip = () => document.getElementById("main").focus();
  const logo = h("img", { src: "page/icon.svg", alt: "", width: 26, height: 26 });
  const places = me.role === "admin" ? [...PLACES, ...FOR_ADMINS] : PLACES;
  const person = joined(session.name || me.user, me.organisation);
  const onclick = (event) => event.target.closest("a") && setOpen(false);
  const onkeydown = (event) => event.key === "Escape" && setOpen(false);

  setOpen(false);
  addEventListener("hashchange", markCurrent);
  listRecent();
  return h(
    "div.shell",
    { onclick, onkeydown },
    h("button.skip", { onclick: skip }, "Skip to the content"),
    h("header", h("a.brand", { href: "#/" }, logo, "Ponder"), menu),
    h(
      "nav",
      { "aria-label": "Main" },
      h(
        "ul",
        places.map(([href, name, label]) => h("li", h("a", { href }, icon(name), label))),
      ),
      h("section", { "aria-label": "Recent conversations" }, h("p.label", "Recent"), recent),
      h(
        "div.account",
        words("span", me.keysRequired ? person : "On this machine"),
        iconButton("theme", "Switch between light and dark", switchTheme),
        me.keysRequired && iconButton("leave", "Sign out", signOut),
      ),
    ),
  );
}

export async function listRecent() {
  const { conversations } = await get("api/conversations", { mine: true, limit: RECENT });
  const link = ({ id, title }) =>
    h("a", { href: path`#/conversations/${id}`, title }, words("span", title));
  fill(
    recent,
    conversations.map((conversation) => h("li", link(conversation))),
  );
  markCurrent();
}

function markCurrent() {
  for (const link of document.querySelectorAll(".shell nav a")) {
    const here = `${location.hash || "#/"}/`.startsWith(`${link.hash}/`);
    link.ariaCurrent = here ? "page" : null;
  }
}

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME) ?? "";
}

/** Switching back to the system's choice follows the system again. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem(THEME) ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, next);
  applyTheme();
}
