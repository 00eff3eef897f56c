// The files that were dropped or chosen, each with the name that becomes its id.

const SKIPPED = /(^|\/)(\.|~\$|node_modules(\/|$)|__pycache__(\/|$)|__MACOSX(\/|$))/;

/** Hidden files and other people's code are skipped in a folder, but never where one is picked. */
const isWanted = (name) => !SKIPPED.test(name.split("/").slice(1).join("/"));

export function chosenFiles(input) {
  const named = [...input.files].map((file) => ({
    file,
    name: file.webkitRelativePath || file.name,
  }));
  return named.filter(({ name }) => isWanted(name));
}

export async function droppedFiles(transfer) {
  // All at once, since the items are gone after the first await.
  const found = [...transfer.items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? filesIn(entry) : file ? [{ file, name: file.name }] : [];
  });
  return (await Promise.all(found)).flat();
}

async function filesIn(folder) {
  const reader = folder.createReader();
  const found = [];
  for (let entries; (entries = await new Promise(reader.readEntries.bind(reader))).length;) {
    for (const entry of entries) {
      const name = entry.fullPath.slice(1);
      if (!isWanted(name)) continue;
      if (entry.isDirectory) found.push(...(await filesIn(entry)));
      else found.push({ name, file: await new Promise(entry.file.bind(entry)) });
    }
  }
  return found;
}
