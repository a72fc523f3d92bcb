// The view in which a reviewer decides one question after another. The page calls a question an "item".

import { get, post } from "./api.js";
import { confirm, isDialogOpen } from "./dialog.js";
import { ago, byId, counted, element, percent, perform, quoted, showError, showWaiting } from "./dom.js";
import { exampleView } from "./example.js";
import { classPicker } from "./picker.js";

const POLL_MILLISECONDS = 3000;
const view = byId("queue-view");
// The name survives a reload, so that a reviewer's own claim does not hide the open question.
const reviewer = (sessionStorage.reviewer ??= crypto.getRandomValues(new Uint32Array(2)).join("-"));
const skipped = new Set();
const decided = []; // This reviewer's decisions, the latest last, for undo.
const ticked = new Map(); // A tagger's suggestions as the reviewer has changed them, by the question's id.
let file = null; // If it is set, only that file's rows are shown.
let hasTags = false;
let question = null;
let unanswered = null; // The id of a decision that got no reply, and may have been saved.
let nLoads = 0;

const picker = classPicker({ placeholder: "Type to search all classes, or to add one", offersNew: true, onPick: pick });
const say = (sentence) => (byId("status").textContent = sentence);
const isBusy = () => view.ariaBusy === "true";

export function open(fileId) {
  file = fileId ?? null;
  byId("filter").hidden = file === null;
  return isBusy() ? loadNext().catch(showError) : perform(view, loadNext);
}

async function loadNext(id) {
  const load = ++nLoads;
  const next = await post("review/next", { reviewer, skipped: [...skipped], file, id });
  if (load !== nLoads) return; // A later request has overtaken this one.
  const wasEmpty = question === null && !byId("empty").hidden;
  ({ tags: hasTags, question } = next);
  if (file === null) showWaiting(next.waiting);
  else document.dispatchEvent(new Event("queue-changed"));
  byId("question").hidden = question === null;
  byId("empty").hidden = question !== null;
  if (question) showQuestion();
  else showEmpty(next.waiting);
  // A reviewer who has begun to type the next search keeps the cursor.
  if (question ? document.activeElement !== picker.input : !wasEmpty) byId(question ? "item" : "empty").focus();
  if (question) scrollTo(0, 0);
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
  question.suggestions = ticked.get(question.id) ?? question.suggestions;
  byId("reason").textContent = question.audit ? "Audit of an automatic answer" : "Needs a label";
  byId("source").textContent = question.file ? `${question.file}, row ${question.row}` : question.id;
  byId("age").textContent = ago(question.time);
  byId("prompt").textContent = hasTags ? "Which tags apply?" : "Which class is it?";
  byId("example").scrollTop = 0;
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
  updateAccept();
}

function updateAccept() {
  const hasChoice = question?.suggestions.some((one) => one.chosen || !hasTags);
  byId("accept").disabled = !hasChoice && picker.input.value.trim() === "";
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

function closeSearch() {
  picker.clear();
  updateAccept();
  byId(question ? "item" : "empty").focus({ preventScroll: true });
}

/** Give a classifier's question that suggestion, or switch a tag on or off. */
function choose(index) {
  const suggestion = question.suggestions[index];
  if (!suggestion || isBusy()) return;
  if (!hasTags) return decide(suggestion.label);
  const hadFocus = byId("suggestions").contains(document.activeElement);
  suggestion.chosen = !suggestion.chosen;
  ticked.set(question.id, question.suggestions);
  showSuggestions();
  if (hadFocus) byId("suggestions").children[index].firstChild.focus();
}

async function pick(label, isNew) {
  if (isDialogOpen()) return; // A second Enter was waiting for the same search.
  if (isBusy()) return; // The reviewer has not seen the next question yet. The search stays as it is.
  const text = "The model has no class of this name. Check the spelling, since a misspelt name makes a class of its own.";
  if (isNew && !(await confirm({ title: `Create the class ${quoted(label)}?`, text, action: "Create" }))) return picker.input.select();
  if (!hasTags) return decide(label, isNew);
  const known = question.suggestions.find((one) => one.label === label);
  if (known) known.chosen = true;
  else question.suggestions.push({ label, probability: null, chosen: true, reasons: [], isNew });
  ticked.set(question.id, question.suggestions);
  showSuggestions();
  closeSearch();
}

function accept() {
  if (picker.input.value.trim()) return picker.pickActive();
  if (byId("accept").disabled) return;
  if (!hasTags) return choose(0);
  const chosen = question.suggestions.filter((one) => one.chosen);
  return decide(chosen.map((one) => one.label), chosen.some((one) => one.isNew));
}

/** Resolve to the decision's id and time, or to null if someone else's came first. */
async function save(id, label, isNew) {
  try {
    return await post("review/decide", { id, label, allow_new: isNew });
  } catch (error) {
    if ([0, 502, 504].includes(error.status)) unanswered = id;
    if (error.status !== 409) throw error;
    const found = unanswered === id ? await get("review/status", { id }) : {};
    const isOwn = found.status === "decided" && String(found.label ?? []) === String(label ?? []);
    return isOwn ? { id, time: found.time } : null;
  }
}

/** The label null means "none of these". */
function decide(label, isNew = false) {
  return perform(view, async () => {
    const { id } = question;
    closeSearch();
    const decision = await save(id, label, isNew).catch(async (error) => {
      if (!error.message.includes("allow_new")) throw error;
      ticked.delete(id);
      await loadNext(id);
      throw new Error("That class has just been renamed or merged. Please choose again.");
    });
    if (decision) decided.push(decision);
    const learned = label === null ? "no class fits" : [label].flat().map(quoted).join(", ");
    say(decision ? `Learned: ${learned}.` : "That item had already been decided or removed, so your choice was not saved.");
    byId("undo").hidden = decided.length === 0;
    await loadNext();
  });
}

function skip() {
  return perform(view, async () => {
    closeSearch();
    skipped.add(question.id);
    await loadNext();
    say("Skipped.");
  });
}

function undo() {
  if (decided.length === 0) return;
  return perform(view, async () => {
    const decision = decided.at(-1);
    closeSearch();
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

/** No letter is a shortcut, so a class's name can be typed at any moment without deciding anything. */
function onKey(event) {
  const { key, target } = event;
  if (view.hidden || event.ctrlKey || event.metaKey || event.altKey || isDialogOpen()) return;
  if (target === picker.input) return key === "Escape" && closeSearch();
  // Enter presses the button that has the focus, but on a tag it accepts, and Space switches the tag.
  if (key === "Enter" && target.closest(hasTags ? "a, button:not(.suggestion)" : "a, button")) return;
  if (question && /^\p{L}$/u.test(key)) return picker.input.focus();
  const actions = question ? { Enter: accept, 0: () => decide(null), ArrowRight: skip, "/": () => picker.input.focus() } : {};
  const action = question && /^[1-9]$/.test(key) ? () => choose(key - 1) : { ...actions, ArrowLeft: undo }[key];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action(); // A key that is held down must not label the whole queue.
}

byId("search").append(picker.root);
picker.input.addEventListener("input", updateAccept);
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
  if (!view.hidden && !document.hidden && question === null && !isBusy()) loadNext().then(() => showError(null), showError);
}, POLL_MILLISECONDS);
