// The files that were dropped or chosen, each with the name that becomes its id.
//
// The server says what to skip in a folder, by the rules of `ponder ingest`. It is asked a level
// at a time, so that nothing beneath a skipped folder is listed. What is picked is never skipped.

import { post } from "../api.js";

const IGNORE_FILE = /\/\.(git|ponder)ignore$/;

// An entry is `{name, read}`. A folder's name ends in a slash, and it reads as its own entries.
const isFolder = ({ name }) => name.endsWith("/");

export function chosenFiles(input) {
  const named = [...input.files].map((file) => [file.webkitRelativePath || file.name, file]);
  return input.webkitdirectory ? filesOf(entriesIn("", named)) : filesOf(named.map(fileEntry));
}

export function droppedFiles(transfer) {
  // All at once, since the items are gone after the first await.
  const entries = [...transfer.items].flatMap((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? [droppedEntry(entry)] : file ? [fileEntry([file.name, file])] : [];
  });
  return filesOf(entries);
}

const fileEntry = ([name, file]) => ({ name, read: () => file });

function entriesIn(folder, named) {
  const step = ([name]) => name.slice(0, name.indexOf("/", folder.length) + 1 || undefined);
  return [...Map.groupBy(named, step)].map(([name, within]) =>
    isFolder({ name }) ? { name, read: () => entriesIn(name, within) } : fileEntry(within[0]),
  );
}

function droppedEntry(entry) {
  const name = entry.fullPath.slice(1);
  if (entry.isFile) return { name, read: () => new Promise(entry.file.bind(entry)) };
  async function read() {
    const [reader, found] = [entry.createReader(), []];
    for (let more; (more = await new Promise(reader.readEntries.bind(reader))).length;) {
      found.push(...more.map(droppedEntry));
    }
    return found;
  }
  return { name: `${name}/`, read };
}

/** Each is `{name, file, inFolder, skipCredentials}`, or `{name, skipped}` with the reason. */
async function filesOf(picked) {
  const found = [];
  for (const { name, read } of picked.filter((entry) => !isFolder(entry))) {
    found.push({ name, file: await read() });
  }
  const ignoreFiles = {};
  for (let folders = picked.filter(isFolder); folders.length;) {
    const level = (await Promise.all(folders.map(({ read }) => read()))).flat();
    for (const { name, read } of level.filter(({ name }) => IGNORE_FILE.test(name))) {
      ignoreFiles[name] = await textOf(await read());
    }
    const paths = level.map(({ name }) => name);
    const { skipped, askedFor } = await post("api/files/sift", { paths, ignoreFiles });
    const reasons = new Map(skipped.map(({ path, reason }) => [path, reason]));
    const kept = level.filter(({ name }) => !reasons.has(name) && !reasons.has(folderOf(name)));
    for (const [name, reason] of reasons) {
      if (!IGNORE_FILE.test(name)) found.push({ name, skipped: reason });
    }
    for (const { name, read } of kept.filter((entry) => !isFolder(entry))) {
      const skipCredentials = !askedFor.includes(name);
      found.push({ name, file: await read(), inFolder: true, skipCredentials });
    }
    folders = kept.filter(isFolder);
  }
  return found;
}

/** Unlike `file.text()`, this knows UTF-16 by its byte order mark. */
function textOf(file) {
  const reader = new FileReader();
  reader.readAsText(file);
  return new Promise((resolve, reject) => {
    reader.onloadend = () => (reader.error ? reject(reader.error) : resolve(reader.result));
  });
}

const folderOf = (name) => name.replace(/[^/]+\/?$/, "");
