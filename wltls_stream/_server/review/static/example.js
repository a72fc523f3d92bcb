// Show a question's text or record, with the words behind one suggestion marked.

import { counted, element } from "./dom.js";

const LONG_TEXT = 400; // A longer text gets a smaller font.
const MAX_FIELDS = 200;

function marked(text, words) {
  if (words.length === 0) return [text];
  // Chinese, Japanese and Thai have no spaces, so only letters of other scripts make a match part of a longer word.
  const letter = "[\\p{Lu}\\p{Ll}\\p{N}]";
  const escaped = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const parts = text.split(new RegExp(`(?<!${letter})(${escaped.join("|")})(?!${letter})`, "iu"));
  const shown = document.createDocumentFragment();
  parts.forEach((part, index) => shown.append(index % 2 ? element("mark", {}, part) : part));
  return [shown];
}

function asText(value) {
  if (Array.isArray(value) && value.length > 8 && value.every((one) => typeof one === "number")) {
    return `A vector of ${counted(value.length, "number")}`;
  }
  return typeof value === "string" ? value : value === null ? "" : JSON.stringify(value);
}

const folded = (name) => String(name).trim().toLowerCase();

/** `reasons` are the parts of an explanation: each names a word, a column, a word in a column, or a feature. */
export function exampleView({ x, cells }, reasons) {
  const isRecord = typeof x === "object" && !Array.isArray(x);
  const fields = (cells ?? (isRecord ? Object.entries(x) : [[null, x]])).filter(([, value]) => asText(value) !== "");
  if (fields.length === 0) return element("p", { class: "muted" }, "This item is empty.");
  const reasonsIn = (name) => reasons.filter((part) => {
    const column = part.column ?? part.feature;
    return name === null || column === undefined || folded(column) === folded(name);
  });
  const wordsIn = (name) => reasonsIn(name).flatMap((part) => part.word ?? []);
  if (fields.length === 1 && (fields[0][0] === null || typeof fields[0][1] === "string")) {
    const text = asText(fields[0][1]);
    return element("p", { class: text.length > LONG_TEXT ? "text long" : "text", dir: "auto" }, ...marked(text, wordsIn(fields[0][0])));
  }
  const rows = fields.slice(0, MAX_FIELDS).flatMap(([name, value]) => {
    const words = wordsIn(name);
    const isWholeReason = words.length === 0 && reasonsIn(name).some((part) => part.word === undefined);
    const content = isWholeReason ? [element("mark", {}, asText(value))] : marked(asText(value), words);
    return [element("dt", { dir: "auto" }, name), element("dd", { dir: "auto" }, ...content)];
  });
  const rest = fields.length - MAX_FIELDS;
  return element("dl", {}, ...rows, rest > 0 ? element("dt", {}, `and ${rest} more`) : undefined);
}
