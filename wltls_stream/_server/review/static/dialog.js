// Modal prompts.

import { button, element } from "./dom.js";

const MIN_READING_MILLISECONDS = 500; // An Enter that comes sooner is a second press of the one that opened the prompt.

/**
 * Show a prompt. `field` is an element to fill in, and without `cancel` there is no button to leave by.
 * The main button calls `onSubmit`, and the prompt stays open until `close` is called.
 * `answer` resolves to the value that is passed to `close`, or to null if the reviewer cancels.
 */
export function openDialog({ title, text, action, field, cancel = "Cancel" }, onSubmit) {
  let resolve;
  const answer = new Promise((resolveAnswer) => (resolve = resolveAnswer));
  // This does not wait for the "close" event, because the browser can deliver the next keys before it.
  function close(value) {
    dialog.close();
    dialog.remove();
    resolve(value);
  }
  const submit = element("button", { class: "primary" }, action);
  const actions = element("div", { class: "actions" }, submit, cancel ? button(cancel, () => close(null)) : undefined);
  const form = element("form", {}, element("h2", {}, title), element("p", {}, text), field, actions);
  const dialog = element("dialog", { "aria-label": title }, form);
  const openedAt = performance.now();
  dialog.addEventListener("keydown", (event) => {
    const isTooSoon = !field && performance.now() - openedAt < MIN_READING_MILLISECONDS;
    if (event.key === "Enter" && (event.repeat || isTooSoon)) event.preventDefault();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    onSubmit();
  });
  dialog.addEventListener("cancel", (event) => (cancel ? close(null) : event.preventDefault()));
  dialog.addEventListener("close", () => close(null)); // A second Escape closes even a prompt that refused the first.
  document.body.append(dialog);
  dialog.showModal();
  return { answer, close };
}

/** Resolve to true if the reviewer confirmed, and otherwise to null. */
export function confirm(prompt) {
  const dialog = openDialog(prompt, () => dialog.close(true));
  return dialog.answer;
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
