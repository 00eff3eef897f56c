// Charts made of lists, so that a screen reader gets every figure.

import { bar, h, unseen } from "../dom.js";

const chart = (title, ...content) => h("figure.chart", h("figcaption", title), content);

/** `points` are `[label, value]`, and `top` is the value of a full bar. */
export function bars(title, points, show, top = highest(points)) {
  const rows = points.map(([label, value]) =>
    h("li", h("span", label), bar((value ?? 0) / (top || 1)), h("span", show(value))),
  );
  return chart(title, h("ul.bars", rows));
}

export function columns(title, points, show) {
  const top = highest(points);
  const items = points.map(([label, value]) => {
    const said = `${label}: ${show(value)}`;
    return h("li", { title: said, "--share": (value ?? 0) / (top || 1) }, unseen(said));
  });
  const axis = (...labels) =>
    h(
      "div.axis",
      { "aria-hidden": "true" },
      labels.map((one) => h("span", one)),
    );
  return chart(
    title,
    axis(show(top)),
    h("ol.columns", items),
    axis(points[0][0], points.at(-1)[0]),
  );
}

const highest = (points) => Math.max(0, ...points.map(([, value]) => value ?? 0));
