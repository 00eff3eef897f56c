// An answer as plain text: what the page shows of it, with its warnings and its sources.

import { fileNameOf, joined, memberOf, outcomeOf, placeOf } from "../format.js";
import { answerText, caveats } from "./answer.js";

export function plainTextOf(run) {
  const { answer } = run;
  const warnings = caveats(run).filter(Boolean);
  const sources = [...Map.groupBy(answer.citations, sourceOf)].map(
    ([source, cited]) => `${cited.map(({ number }) => `[${number}]`).join("")} ${source}`,
  );
  return [
    answer.verdict !== "answered" && `${outcomeOf({ answer })}.`,
    ...[answerText(answer), ...warnings].map((element) => textOf(element).trim()),
    sources.length > 0 && ["Sources", ...sources].join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** Its folder stays out, since that tells of its owner's machine. */
function sourceOf(citation) {
  const { title, source, documentId } = citation;
  const file = /^https?:/.test(source) ? source : fileNameOf(source ?? (title ? "" : documentId));
  return joined(title, placeOf(citation), file, memberOf(citation));
}

function textOf(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  const inner = [...node.childNodes].map(textOf);
  const words = inner.join("");
  if (node.matches(".unseen")) return "";
  if (node.matches(".marker")) return `[${words}]`;
  if (node.matches(".doubt")) return node.matches("div + *") ? `(${words})\n\n` : `(${words}) `;
  if (node.matches("pre")) return `${words}\n\n`;
  if (node.matches("tr")) return `${inner.join("\t")}\n`;
  if (node.matches("li")) return itemOf(node, words.trim());
  return node.matches("p, h3, h4, ul, ol, table") ? `${words.trimEnd()}\n\n` : words;
}

function itemOf(item, words) {
  const mark = item.value ? `${item.value}. ` : "- ";
  return `${mark}${words.replace(/\n(?=.)/g, `\n${" ".repeat(mark.length)}`)}\n`;
}
