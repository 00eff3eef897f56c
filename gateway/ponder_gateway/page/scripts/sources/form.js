// Adding a source, or changing one.

import { me, path, request } from "../api.js";
import { field, fill, h, select, words } from "../dom.js";
import { announce, failure, showDialog } from "../notices.js";

export const KINDS = {
  folder: "Folder",
  git: "Git repository",
  website: "Website",
  s3: "S3 storage",
  webdav: "WebDAV",
  sftp: "SFTP",
};

const linesOf = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

const line = (name, attributes = {}) =>
  h("input", { name, spellcheck: "false", autocomplete: "off", ...attributes });

const lines = (name, text = "") => h("textarea", { name, rows: 2, spellcheck: "false" }, text);

/** With no `source`, it adds one. `saved` is called once that holds. */
export function editSource(source, saved) {
  const problem = h("div");
  const submit = h("button.primary", source ? "Save" : "Add");
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");

  async function save(event) {
    event.preventDefault();
    const url = source ? path`api/sources/${source.id}` : "api/sources";
    submit.disabled = true;
    fill(problem, h("p.muted", "Reaching it…"));
    try {
      await request(url, { method: source ? "PATCH" : "POST", json: bodyOf(form) });
    } catch (error) {
      return fill(problem, failure(error)).scrollIntoView({ block: "nearest" });
    } finally {
      submit.disabled = false;
    }
    dialog.close();
    announce(source ? "Saved the source" : "Added the source");
    await saved();
  }

  const readersHint = "One a line, as user:NAME or group:NAME. None: whoever reads the collection.";
  const form = h(
    "form.stack.source-form",
    { onsubmit: save },
    source ? h("h2", "Change ", words("bdi", `“${source.address}”`)) : h("h2", "Add a source"),
    !source && placeFields(),
    me.keysRequired && field("Readers", lines("readers", source?.readers?.join("\n")), readersHint),
    !source?.address.startsWith("/") && loginFields(source),
    moreFields(source),
    problem,
    h("div.row.end", cancel, submit),
  );
  const dialog = showDialog(h("dialog.box", { "aria-label": "Source" }, form));
}

function placeFields() {
  const hint = "A folder on the server, or the URL of a repository, a site, a sitemap or storage.";
  return [
    field("Address", line("address", { required: true, autofocus: true }), hint),
    field("Collection", line("collection", { placeholder: "default" })),
  ];
}

function loginFields(source) {
  const password = line("password", { type: "password", autocomplete: "new-password" });
  return h(
    "details",
    h("summary", source?.hasCredentials ? "Replace its credentials" : "Credentials"),
    h(
      "div.stack",
      field("User, or access key", line("user")),
      field("Password, token or secret key", password),
      field("Private key, for ssh", lines("privateKey")),
      field("Host key, for ssh", lines("hostKey", source?.hostKey), "As ssh-keyscan prints it."),
    ),
  );
}

function moreFields(source) {
  const value = source && source.intervalSeconds / 60;
  const minutes = line("minutes", { type: "number", min: 0, step: "any", value });
  const pages = line("maxPages", { type: "number", min: 1, value: source?.maxPages });
  return h(
    "details",
    { open: Boolean(source) },
    h("summary", "Options"),
    h(
      "div.stack",
      !source && [
        field("Kind", select({ "": "As the address suggests", ...KINDS }, "", { name: "kind" })),
        field("Branch of a repository", line("branch")),
        field("Folder of a repository", line("folder")),
        field("Endpoint of S3 storage", line("endpoint"), "Unless it is Amazon’s."),
      ],
      field("Leave out", lines("exclude", source?.exclude.join("\n")), "As in .gitignore."),
      field("Minutes between syncs", minutes),
      (!source || source.kind === "website") && field("Most pages of a site", pages),
    ),
  );
}

/** Only what was typed or changed is sent, and the rest stays as it is. */
function bodyOf(form) {
  const isEdited = ({ name, value, defaultValue = "" }) => name && value !== defaultValue;
  const edited = [...form.elements].filter(isEdited);
  const { readers, exclude, minutes, maxPages, user, password, privateKey, ...plain } =
    Object.fromEntries(edited.map(({ name, value }) => [name, value]));
  const named = readers === undefined ? null : linesOf(readers);
  return {
    ...plain,
    readers: named?.length ? named : null,
    clearReaders: named?.length === 0,
    exclude: exclude === undefined ? null : linesOf(exclude),
    intervalSeconds: minutes ? Math.round(minutes * 60) : null,
    maxPages: maxPages ? Number(maxPages) : null,
    credentials: user || password || privateKey ? { user, password, privateKey } : null,
  };
}
