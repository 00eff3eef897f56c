import { get } from "./api.js";
import { h } from "./dom.js";

/** A paged listing of the API. `itemsOf` makes a page's list items, and `empty` stands for none. */
export async function listing(url, query, itemsOf, empty) {
  const list = h("ul.listing");
  const more = h("button", { onclick: () => load() }, "Show more");
  let cursor;

  async function load() {
    more.disabled = true;
    try {
      const page = await get(url, { ...query, cursor });
      list.append(...itemsOf(page));
      cursor = page.nextCursor;
      more.hidden = !cursor;
    } finally {
      more.disabled = false;
    }
  }

  await load();
  return list.children.length ? h("div.stack", list, h("div.row", more)) : h("p.empty", empty);
}
