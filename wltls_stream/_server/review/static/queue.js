// The view in which a reviewer decides one question after another.

import { post } from "./api.js";
import { confirm } from "./dialog.js";
import { ago, byId, counted, element, percent, perform, quoted, showError, showWaiting } from "./dom.js";
import { exampleView } from "./example.js";
import { classPicker } from "./picker.js";

const POLL_MILLISECONDS = 3000;
const view = byId("queue-view");
// The name survives a reload, so that a reviewer's own claim does not hide the open question.
const reviewer = (sessionStorage.reviewer ??= crypto.getRandomValues(new Uint32Array(2)).join("-"));
const skipped = new Set();
const decided = []; // This reviewer's decisions, the latest last, for undo.
let file = null; // If it is set, only that file's rows are shown.
let hasTags = false;
let question = null;

const picker = classPicker({ placeholder: "Search all classes, or add one  ( / )", offersNew: true, onPick: pick });
const say = (sentence) => (byId("status").textContent = sentence);

export function open(fileId) {
  file = fileId ?? null;
  byId("filter").hidden = file === null;
  return perform(view, loadNext);
}

async function loadNext(id) {
  const next = await post("review/next", { reviewer, skipped: [...skipped], file, id });
  const wasEmpty = question === null && !byId("empty").hidden;
  ({ tags: hasTags, question } = next);
  if (file === null) showWaiting(next.waiting);
  else document.dispatchEvent(new Event("queue-changed"));
  byId("question").hidden = question === null;
  byId("empty").hidden = question !== null;
  if (question) showQuestion();
  else showEmpty(next.waiting);
  if (question || !wasEmpty) byId(question ? "item" : "empty").focus();
}

function showEmpty(nWaiting) {
  byId("empty-title").textContent = nWaiting ? `You have skipped the last ${counted(nWaiting, "item")}` : "Nothing is waiting";
  byId("empty-text").textContent = nWaiting
    ? "Skipped items stay in the queue, for you or for someone else."
    : "Items that the model is unsure of will appear here by themselves. You can also label a spreadsheet.";
  byId("unskip").hidden = nWaiting === 0;
  byId("to-files").hidden = nWaiting > 0;
}

function showQuestion() {
  byId("reason").textContent = question.audit ? "Spot check" : "Needs a label";
  byId("source").textContent = question.file ? `${question.file}, row ${question.row}` : question.id;
  byId("age").textContent = ago(question.time);
  byId("prompt").textContent = hasTags ? "Which tags apply?" : "Which class is it?";
  byId("example").scrollTop = 0;
  picker.clear();
  showSuggestions();
  showReasons(question.suggestions[0]);
}

function showReasons(suggestion) {
  byId("example").replaceChildren(exampleView(question, suggestion?.reasons ?? []));
  const hasMarks = byId("example").querySelector("mark") !== null;
  byId("legend").textContent = hasMarks ? `The highlighted parts point to ${quoted(suggestion.label)}.` : "";
}

function showSuggestions() {
  const { suggestions } = question;
  byId("suggestions").replaceChildren(...suggestions.map((suggestion, index) => element("li", {}, suggestionView(suggestion, index))));
  byId("no-suggestions").hidden = suggestions.length > 0;
  byId("accept").disabled = hasTags ? !suggestions.some((one) => one.chosen) : suggestions.length === 0;
}

function suggestionView(suggestion, index) {
  const { label, probability, chosen, reasons } = suggestion;
  const words = [...new Set(reasons.map((part) => part.word ?? part.column ?? part.feature))];
  return element(
    "button",
    {
      type: "button",
      class: (hasTags ? chosen : index === 0) ? "suggestion chosen" : "suggestion",
      "aria-pressed": hasTags ? chosen : undefined,
      onclick: () => choose(index),
      onfocus: () => showReasons(suggestion),
      onmousemove: () => showReasons(suggestion),
    },
    element("kbd", {}, index < 9 ? String(index + 1) : "+"),
    element("bdi", { class: "label" }, label),
    element("span", { class: "share" }, probability === null ? "added" : percent(probability)),
    element("bdi", { class: "reasons" }, words.join(", ")),
    element("progress", { value: probability ?? 0, "aria-hidden": true }),
  );
}

/** Give a classifier's question that suggestion, or switch a tag on or off. */
function choose(index) {
  const suggestion = question.suggestions[index];
  if (!suggestion) return;
  if (!hasTags) return decide(suggestion.label);
  const hadFocus = byId("suggestions").contains(document.activeElement);
  suggestion.chosen = !suggestion.chosen;
  showSuggestions();
  if (hadFocus) byId("suggestions").children[index].firstChild.focus();
}

async function pick(label, isNew) {
  const text = "The model has no class of this name. Check the spelling, since a misspelt name makes a class of its own.";
  if (isNew && !(await confirm({ title: `Create the class ${quoted(label)}?`, text, action: "Create" }))) return picker.input.select();
  if (!hasTags) return decide(label, isNew);
  const known = question.suggestions.find((one) => one.label === label);
  if (known) known.chosen = true;
  else question.suggestions.push({ label, probability: null, chosen: true, reasons: [], isNew });
  showSuggestions();
  picker.clear();
  byId("item").focus();
}

function accept() {
  if (byId("accept").disabled) return;
  if (!hasTags) return choose(0);
  const chosen = question.suggestions.filter((one) => one.chosen);
  return decide(chosen.map((one) => one.label), chosen.some((one) => one.isNew));
}

/** The label null means "none of these". */
function decide(label, isNew = false) {
  return perform(view, async () => {
    try {
      decided.push(await post("review/decide", { id: question.id, label, allow_new: isNew }));
      say(label === null ? "Learned: no class fits." : `Learned: ${[label].flat().map(quoted).join(", ")}.`);
    } catch (error) {
      if (error.status !== 409) throw error;
      say("That item had already been decided or removed, so your choice was not saved.");
    }
    byId("undo").hidden = decided.length === 0;
    await loadNext();
  });
}

function skip() {
  return perform(view, async () => {
    skipped.add(question.id);
    await loadNext();
    say("Skipped.");
  });
}

function undo() {
  if (decided.length === 0) return;
  return perform(view, async () => {
    const decision = decided.at(-1);
    say("Undoing…");
    try {
      await post("review/undo", decision);
      decided.pop();
    } catch (error) {
      if ([409, 422].includes(error.status)) decided.pop(); // Trying again would not help.
      say("");
      throw error;
    } finally {
      byId("undo").hidden = decided.length === 0;
    }
    skipped.delete(decision.id);
    await loadNext(decision.id);
    say("Undone. The model has forgotten that decision.");
  });
}

function onKey(event) {
  const isModified = event.ctrlKey || event.metaKey || event.altKey;
  if (view.hidden || isModified || document.querySelector("dialog")) return;
  if (event.target === picker.input) {
    if (event.key !== "Escape") return;
    picker.clear();
    return byId("item").focus();
  }
  const key = event.key.toLowerCase();
  if (key === "enter" && event.target.closest("a, button")) return;
  const actions = question ? { enter: accept, n: () => decide(null), s: skip, "/": () => picker.input.focus() } : {};
  const action = question && /^[1-9]$/.test(key) ? () => choose(key - 1) : { ...actions, u: undo }[key];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action(); // A key that is held down must not label the whole queue.
}

byId("search").append(picker.root);
byId("accept").addEventListener("click", accept);
byId("none").addEventListener("click", () => decide(null));
byId("skip").addEventListener("click", skip);
byId("undo").addEventListener("click", undo);
byId("unskip").addEventListener("click", () => {
  skipped.clear();
  perform(view, loadNext);
});
// The second click of a double click would decide the next question, which the reviewer has not seen.
byId("question").addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && event.stopPropagation(), true);
document.addEventListener("keydown", onKey);
// An open question is never replaced while the reviewer reads it.
setInterval(() => {
  const isIdle = !view.hidden && !document.hidden && question === null && view.ariaBusy !== "true";
  if (isIdle) loadNext().then(() => showError(null), showError);
}, POLL_MILLISECONDS);
