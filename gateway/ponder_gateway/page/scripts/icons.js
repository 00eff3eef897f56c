import { h, svg } from "./dom.js";

const PATHS = {
  plus: "M12 5v14M5 12h14",
  send: "M12 19V5M6 11l6-6 6 6",
  play: "M8 5l11 7-11 7z",
  stop: "M7 7h10v10H7z",
  close: "M6 6l12 12M18 6L6 18",
  menu: "M4 7h16M4 12h16M4 17h16",
  check: "M5 13l4 4L19 7",
  library: "M5 4v16M10 4v16M14 5l5 15M3 20h18",
  history: "M12 4a8 8 0 1 0 .01 0zM12 8v4l3 2",
  chart: "M5 20v-7M12 20V5M19 20V10",
  question: "M12 4a8 8 0 1 0 .01 0zM9.7 10a2.3 2.3 0 1 1 3.4 2c-.7.4-1.1.8-1.1 1.5M12 16.3v.01",
  inspect: "M4 6h7M8 12h8M13 18h7",
  options: "M4 8h16M4 16h16M9 5v6M15 13v6",
  upload: "M12 15V4M7 9l5-5 5 5M5 15v5h14v-5",
  download: "M12 4v11M7 10l5 5 5-5M5 20h14",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  bin: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  document: "M6 3h8l4 4v14H6zM9 12h6M9 16h6",
  away: "M14 4h6v6M20 4l-9 9M18 14v6H4V6h6",
  search: "M11 4a7 7 0 1 0 .01 0zM16 16l4 4",
  again: "M19 12a7 7 0 1 1-2.3-5.2M19 4v4h-4",
  star: "M12 3.5l2.6 5.6 6 .7-4.4 4.2 1.1 6-5.3-3-5.3 3 1.1-6L3.4 9.8l6-.7z",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.01",
  theme: "M12 4a8 8 0 1 0 .01 0zM12 4v16M12 9l4-3M12 14l7-5M12 19l8-6",
  sync: "M5 11a7 7 0 0 1 12.5-3.5M18 3v5h-5M19 13a7 7 0 0 1-12.5 3.5M6 21v-5h5",
  lock: "M6 11h12v9H6zM9 11V8a3 3 0 0 1 6 0v3",
  unlocked: "M6 11h12v9H6zM9 11V7a3 3 0 0 1 5.8-1",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
};

export function icon(name) {
  const attributes = { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: PATHS[name] }));
}

export function iconButton(name, label, onclick) {
  const attributes = { type: "button", "aria-label": label, title: label, onclick };
  return h("button.quiet.square", attributes, icon(name));
}
