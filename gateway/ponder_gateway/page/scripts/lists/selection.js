// Ticking entries of a listing, and deleting them.

import { checkbox, fill, h } from "../dom.js";
import { counted } from "../format.js";
import { icon } from "../icons.js";
import { announce, confirmDeletion, toast } from "../notices.js";
import { retrying } from "../retrying.js";

/**
 * `deletion` is `{consequence, purgeable, remove, ondeleted}`. Its `remove` takes the keys of all
 * that are to go. Without one, each entry has its own. Only what is on show can be ticked.
 */
export function selection(noun, deletion) {
  const all = checkbox("Select all", { onchange: () => tick(entries, all.control.checked) });
  const status = h("span.muted");
  const onclick = () => drop(entries.filter(({ key }) => ticked.has(key)));
  const button = h("button.danger", { onclick });
  const bar = h("div.selection", all, status, button);
  let [entries, ticked] = [[], new Set()];

  function offer(shown) {
    entries = shown;
    ticked = new Set(shown.map(({ key }) => key).filter((key) => ticked.has(key)));
    bar.hidden = !(deletion && shown.length);
    show();
  }

  function tick(some, isTicked) {
    for (const { key } of some) ticked[isTicked ? "add" : "delete"](key);
    show();
  }

  function show() {
    for (const { key, box } of deletion ? entries : []) box.checked = ticked.has(key);
    all.control.checked = ticked.size === entries.length;
    all.control.indeterminate = ticked.size > 0 && !all.control.checked;
    fill(button, icon("bin"), `Delete ${counted(ticked.size, noun)}`).hidden = !ticked.size;
  }

  function boxFor(entry) {
    if (!deletion) return null;
    const onchange = () => tick([entry], entry.box.checked);
    entry.box = h("input", { type: "checkbox", "aria-label": `Select ${entry.title}`, onchange });
    return h("label.tick", entry.box);
  }

  async function drop(some) {
    const what = counted(some.length, noun);
    const { consequence, purgeable, ondeleted } = deletion;
    const agreed = await confirmDeletion(what, consequence, { purgeable, items: some });
    if (!agreed) return;
    button.disabled = true;
    const refusals = await (deletion.remove ? together(some, agreed) : oneByOne(some));
    fill(status);
    button.disabled = false;
    if (refusals.length) toast(`${refusals.length} of ${what} could not go. ${refusals[0]}`);
    else announce(`Deleted ${what}`);
    await ondeleted();
    all.control.focus({ preventScroll: true });
  }

  async function together(some, agreed) {
    const keys = some.map(({ key }) => key);
    fill(status, "Deleting…");
    return retrying(() => deletion.remove(keys, agreed)).then(
      () => [],
      (error) => some.map(() => error.message),
    );
  }

  async function oneByOne(some) {
    const refusals = [];
    for (const [at, entry] of some.entries()) {
      fill(status, `Deleting ${at + 1} of ${some.length}…`);
      await retrying(entry.remove).catch((error) => {
        if (error.status !== 404) refusals.push(`“${entry.title}”: ${error.message}`);
      });
    }
    return refusals;
  }

  return { bar, offer, boxFor, drop };
}
