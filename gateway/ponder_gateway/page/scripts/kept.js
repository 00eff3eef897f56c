// What a tab keeps across a reload. `session.js` clears it when someone else signs in.

const PREFIX = "ponder.kept.";

export const recall = (name) => JSON.parse(sessionStorage.getItem(PREFIX + name)) ?? undefined;

/** With no value, it is forgotten. */
export function remember(name, value) {
  sessionStorage.removeItem(PREFIX + name);
  try {
    if (value) sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch {
    // The storage is full, which must not stop the page from working.
  }
}
