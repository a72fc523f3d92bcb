// A search box that finds one of the classes. The server searches, since there may be millions.

import { get } from "./api.js";
import { element, number, quoted, showError } from "./dom.js";

let nPickers = 0;

/** `onPick` gets the label, and whether it is new. Only a picker that `offersNew` offers the typed text as a class. */
export function classPicker({ placeholder, offersNew, onPick }) {
  const id = `picker-${nPickers++}`;
  const input = element("input", {
    placeholder, "aria-label": placeholder, role: "combobox", "aria-controls": id, "aria-expanded": "false",
    autocomplete: "off", spellcheck: "false", maxlength: 1000,
  });
  const list = element("ul", { id, role: "listbox", "aria-label": "Classes", tabindex: -1, hidden: "" });
  const hint = element("p", { class: "muted small", role: "status" });
  let options = [];
  let shownText = ""; // The options are the results for this text.
  let active = 0;
  let searching = Promise.resolve();

  const typed = () => input.value.trim().normalize("NFC");

  function show(found, message = "") {
    options = found;
    hint.textContent = message;
    list.replaceChildren(...options.map((option, index) => element(
      "li",
      { id: `${id}-${index}`, role: "option", class: option.isNew ? "new" : undefined, onclick: () => pick(option) },
      option.isNew ? `Create the class ${quoted(option.label)}` : element("bdi", {}, option.label),
    )));
    list.hidden = options.length === 0;
    input.ariaExpanded = String(!list.hidden);
    list.scrollIntoView({ block: "nearest" });
    activate(0);
  }

  function activate(index) {
    active = index;
    [...list.children].forEach((item, other) => (item.ariaSelected = String(other === index)));
    input.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
    list.children[index]?.scrollIntoView({ block: "nearest" });
  }

  async function search() {
    const text = typed();
    if (!text) return show([]);
    const { total, classes } = await get("review/classes", { search: text });
    if (text !== typed()) return;
    shownText = text;
    const found = classes.map(({ label }) => ({ label, isNew: false }));
    if (offersNew && !found.some(({ label }) => label === text)) found.push({ label: text, isNew: true });
    const more = total > classes.length ? `The first ${classes.length} of ${number(total)}. Type more to narrow them.` : "";
    show(found, total === 0 ? "No class matches." : more);
  }

  const pick = (option) => onPick(option.label, option.isNew);

  /** Pick the highlighted option of what is typed now, unless more is typed while the search runs. */
  async function pickActive() {
    const text = typed();
    await searching;
    if (options.length > 0 && shownText === text && typed() === text) pick(options[active]);
  }

  function clear() {
    input.value = "";
    show([]);
  }

  // Searches run one after another, so that fast typing does not pile them up on the server.
  let isQueued = false;
  input.addEventListener("input", () => {
    if (isQueued) return;
    isQueued = true;
    searching = searching.then(() => {
      isQueued = false;
      return search();
    }).catch((error) => {
      show([]);
      showError(error);
    });
  });
  input.addEventListener("keydown", async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (!step) return event.repeat || pickActive();
    await searching;
    if (options.length > 0) activate((active + step + options.length) % options.length);
  });
  return { root: element("div", { class: "picker" }, input, list, hint), input, clear, pickActive };
}
