// What can be done with a run that has ended: rate it, copy it, export it, inspect it.

import { download, me, path, post } from "../api.js";
import { h, unseen } from "../dom.js";
import { counted } from "../format.js";
import { icon } from "../icons.js";
import { announce, toast } from "../notices.js";
import { plainTextOf } from "./copying.js";

const FORMATS = { md: "Markdown", html: "HTML", pdf: "PDF" };
const RATINGS = [1, 2, 3, 4, 5];

/** `offers` are the conversation's own buttons. */
export function actions(run, offers) {
  async function copy() {
    await navigator.clipboard.writeText(plainTextOf(run));
    toast("Copied the answer, with its sources.");
  }

  const copyable = run.answer && navigator.clipboard;
  return h(
    "div.row.actions",
    rating(run),
    copyable && h("button.quiet", { onclick: copy }, icon("copy"), "Copy"),
    run.answer && exportMenu(run),
    h("a.button.quiet", { href: path`#/runs/${run.runId}` }, icon("inspect"), "Inspect"),
    offers,
  );
}

function formatsOf(answer) {
  const { rows = [], rowCount } = answer?.working ?? {};
  if (!rows.length) return FORMATS;
  const csv = rowCount > rows.length ? `CSV, first ${counted(rows.length, "row")}` : "CSV";
  return { ...FORMATS, csv };
}

export function exportMenu({ runId, answer }) {
  const choices = Object.entries(formatsOf(answer)).map(([format, label]) => {
    async function onclick() {
      close();
      announce(`Preparing the ${label} file`);
      await download(path`api/runs/${runId}/export`, { format });
    }
    return h("button.quiet", { onclick }, label);
  });
  const summary = h("summary.button.quiet", icon("download"), "Export");
  const onfocusout = (event) => menu.contains(event.relatedTarget) || (menu.open = false);
  const onkeydown = (event) => event.key === "Escape" && close();
  // Safari gives a clicked button no focus, so the menu would close before the click.
  const list = h("div", { onmousedown: (event) => event.preventDefault() }, choices);
  const menu = h("details.menu", { onfocusout, onkeydown }, summary, list);

  function close() {
    menu.open = false;
    summary.focus();
  }

  return menu;
}

function rating({ runId, user, feedback, reviews }) {
  let saved = user === me.user ? feedback : reviews.find((review) => review.user === me.user);
  let saving = Promise.resolve();

  async function save(value) {
    try {
      const given = { rating: value, comment: saved?.comment };
      saved = (await post(path`api/runs/${runId}/feedback`, given)).feedback;
      announce(`Rated ${value} of 5`);
    } catch (error) {
      stars.forEach(({ control }) => (control.checked = +control.value === saved?.rating));
      toast(error.message);
    }
  }

  const stars = RATINGS.map((value) => {
    const input = h("input", {
      type: "radio",
      name: `rating-${runId}`,
      value,
      checked: value === saved?.rating,
      onchange: () => (saving = saving.then(() => save(value))), // In turn, so the last one wins.
    });
    return h("label", input, icon("star"), unseen(`${value} of 5`));
  });
  return h("div.rating", { role: "radiogroup", "aria-label": "Rate this answer" }, stars);
}
