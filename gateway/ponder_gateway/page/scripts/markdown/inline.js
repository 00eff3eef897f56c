// The Markdown inside a line. An answer has no links, images or HTML, so those stay as typed.

const SYNTAX = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /(?<!`)(?<ticks>`+)(?!`)(?<code>.+?)(?<!`)\k<ticks>(?!`)/,
    /\[(?<marker>\d{1,3})\]/,
    /\*\*(?=\S)(?<strong>(?:\\.|[^\\])+?)(?<=\S)\*\*(?!\*)/,
    /(?<![\p{L}\p{N}*])\*(?=[^\s*])(?<starred>(?:\\.|[^\\*])+?)(?<=\S)\*/u,
    /(?<![\p{L}\p{N}_])_(?=[^\s_])(?<scored>(?:\\.|[^\\_])+?)(?<=\S)_(?![\p{L}\p{N}_])/u,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "gsu",
);

/**
 * Pieces `{kind, text, at, tags}`: `kind` is `text`, `code` or `marker`, `at` is where the piece
 * stands in the whole source, and `tags` are the emphases around it.
 */
export function* pieces(text, at, tags = []) {
  let copied = 0;
  const piece = (kind, shown, index) => ({ kind, text: shown, at: at + index, tags });
  for (const { 0: whole, index, groups } of text.matchAll(SYNTAX)) {
    if (index > copied) yield piece("text", text.slice(copied, index), copied);
    copied = index + whole.length;
    if (groups.escaped) yield piece("text", groups.escaped, index + 1);
    else if (groups.code) yield piece("code", groups.code.trim(), index);
    else if (groups.marker) yield piece("marker", groups.marker, index);
    else if (groups.strong) yield* pieces(groups.strong, at + index + 2, [...tags, "strong"]);
    else yield* pieces(groups.starred ?? groups.scored, at + index + 1, [...tags, "em"]);
  }
  if (copied < text.length) yield piece("text", text.slice(copied), copied);
}
