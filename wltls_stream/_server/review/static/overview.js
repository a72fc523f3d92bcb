// The view of the model's figures and its classes, which can be renamed and merged.

import { get, post } from "./api.js";
import { askText, confirm, openDialog } from "./dialog.js";
import { button, byId, counted, element, number, percent, perform, performInTurn, quoted, showError } from "./dom.js";
import { classPicker } from "./picker.js";

const FEW_AUDITS = 30; // With fewer, the audited precision is flagged as rough.
const view = byId("overview-view");
const query = { search: "", order: "examples", offset: 0 };
let pageSize = 0;

export const open = () => perform(view, refresh);
const refresh = () => Promise.all([showFigures(), showClasses()]);

async function showFigures() {
  const summary = await get("review/summary");
  const audits = summary.audits
    ? `right in ${counted(summary.audits, "audit")}${summary.audits < FEW_AUDITS ? ", which are still few" : ""}`
    : "No audit has been reviewed yet";
  const figures = [
    ["Automated", percent(summary.automated), summary.automated === null ? "No request has asked for review yet" : "of recent requests were answered by the model"],
    ["Audited precision", percent(summary.audited_precision), `${audits}. The target is ${percent(summary.precision)}.`],
    ["Waiting", number(summary.waiting), `of at most ${counted(summary.max_queue, "item")}`],
    ["Learned", number(summary.examples), `examples, in ${counted(summary.classes, "class", "classes")}`],
  ];
  byId("figures").replaceChildren(...figures.map(([name, value, remark]) => element(
    "div", { class: "card" },
    element("dt", {}, name), element("dd", { class: "value" }, value), element("dd", { class: "muted small" }, remark),
  )));
}

async function showClasses() {
  const asked = JSON.stringify(query);
  const { total, classes, page_size } = await get("review/classes", query);
  if (asked !== JSON.stringify(query)) return;
  pageSize = page_size;
  byId("class-rows").replaceChildren(...classes.map(classRow));
  const none = query.search ? "No class matches." : "The model has no classes yet. Label an item to make the first.";
  byId("class-range").textContent = total ? `${number(query.offset + 1)}–${number(query.offset + classes.length)} of ${number(total)}` : none;
  byId("previous").hidden = byId("next").hidden = total <= pageSize;
  byId("previous").disabled = query.offset === 0;
  byId("next").disabled = query.offset + pageSize >= total;
  for (const header of view.querySelectorAll("[data-order]")) {
    const direction = query.order === "examples" ? "descending" : "ascending";
    header.parentElement.ariaSort = header.dataset.order === query.order ? direction : null;
  }
}

function classRow({ label, examples, precision, recall }) {
  const actions = [
    button("Rename", () => rename(label), { "aria-label": `Rename ${label}` }),
    button("Merge", () => merge(label), { "aria-label": `Merge ${label}` }),
  ];
  const figures = [number(examples), percent(precision), percent(recall)].map((text) => element("td", {}, text));
  return element("tr", {}, element("th", { scope: "row" }, element("bdi", {}, label)), ...figures, element("td", {}, ...actions));
}

function edit(route, body, sentence) {
  return performInTurn(view, async () => {
    await post(route, body).catch((error) => {
      const isTaken = route === "classes/rename" && error.message.includes("already has");
      throw isTaken ? new Error(`The model already has a class ${quoted(body.new)}. To join the two, use Merge.`) : error;
    });
    byId("class-status").textContent = sentence;
    await refresh();
    byId("class-filter").focus();
  });
}

async function rename(old) {
  const prompt = { title: `Rename ${quoted(old)}`, text: "The model keeps all that it has learned.", action: "Rename" };
  const label = await askText(prompt, { value: old, maxlength: 1000 });
  if (label && label !== old) await edit("classes/rename", { old, new: label }, `Renamed ${quoted(old)} to ${quoted(label)}.`);
}

async function merge(old) {
  const picker = classPicker({ placeholder: "The class to keep", onPick: (label) => label !== old && dialog.close(label) });
  const text = `Wherever the model would have answered ${quoted(old)}, it will answer the class that you choose.`;
  const dialog = openDialog({ title: `Merge ${quoted(old)} into another class`, text, action: "Choose", field: picker.root }, picker.pickActive);
  const into = await dialog.answer;
  if (into === null) return;
  const prompt = { title: `Merge ${quoted(old)} into ${quoted(into)}?`, text: "This page cannot undo a merge.", action: "Merge" };
  if (await confirm(prompt)) await edit("classes/merge", { old, into }, `Merged ${quoted(old)} into ${quoted(into)}.`);
}

function change(fields) {
  Object.assign(query, { offset: 0 }, fields);
  showClasses().catch(showError);
}

let typingTimer;
byId("class-filter").addEventListener("input", ({ target }) => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(change, 200, { search: target.value.trim() });
});
byId("previous").addEventListener("click", () => change({ offset: Math.max(query.offset - pageSize, 0) }));
byId("next").addEventListener("click", () => change({ offset: query.offset + pageSize }));
for (const header of view.querySelectorAll("[data-order]")) {
  header.addEventListener("click", () => change({ order: header.dataset.order }));
}
