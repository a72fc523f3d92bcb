// Modal prompts.

import { button, element } from "./dom.js";

const MIN_READING_MILLISECONDS = 500; // An Enter that comes sooner is a second press of the one that opened the prompt.

/** Resolve to whether the reviewer confirmed. `field` is an element to fill in, and without `cancel` there is no way out. */
export function confirm({ title, text, action, field, cancel = "Cancel" }) {
  const submit = element("button", { class: "primary", value: "yes" }, action);
  const actions = element("div", { class: "actions" }, submit, cancel ? button(cancel, () => dialog.close()) : undefined);
  const form = element("form", { method: "dialog" }, element("h2", {}, title), element("p", {}, text), field, actions);
  const dialog = element("dialog", { "aria-label": title }, form);
  const openedAt = performance.now();
  dialog.addEventListener("keydown", (event) => {
    const isTooSoon = !field && performance.now() - openedAt < MIN_READING_MILLISECONDS;
    if (event.key === "Enter" && (event.repeat || isTooSoon)) event.preventDefault();
  });
  dialog.addEventListener("cancel", (event) => cancel || event.preventDefault());
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

/** Resolve to the trimmed text that was typed, or to null. */
export async function askText(prompt, attributes) {
  const field = element("input", { required: "", "aria-label": prompt.title, ...attributes });
  const answered = confirm({ ...prompt, field });
  field.select();
  return (await answered) ? field.value.trim() : null;
}

/** Resolve to the values of the ticked options, or to null. Each option is a value and its text. */
export async function askChoice(prompt, options, several) {
  const attributes = { name: "choice", type: several ? "checkbox" : "radio", required: several ? undefined : "" };
  const inputs = options.map(([value]) => element("input", { value, ...attributes }));
  const labels = options.map(([, text], index) => element("label", {}, inputs[index], element("bdi", {}, text)));
  const isConfirmed = await confirm({ ...prompt, field: element("div", { class: "choices" }, ...labels) });
  return isConfirmed ? inputs.filter((input) => input.checked).map((input) => input.value) : null;
}
