// Modal prompts.

import { button, element } from "./dom.js";

const MIN_READING_MILLISECONDS = 500; // A key that comes sooner was pressed before the reviewer saw what had changed.
let isAfterEnter = false; // Whether the reviewer's latest action was to press Enter.
let closedAt = -Infinity;

// The second press of the Enter that closed a prompt would act on whatever has the focus then.
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && isAfterEnter && performance.now() - closedAt < MIN_READING_MILLISECONDS) {
    event.preventDefault();
    event.stopPropagation();
  }
  isAfterEnter = event.key === "Enter";
}, true);
addEventListener("pointerdown", () => (isAfterEnter = false), true);

export const isDialogOpen = () => document.querySelector("dialog") !== null;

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
    if (!dialog.isConnected) return;
    closedAt = performance.now();
    dialog.close();
    dialog.remove();
    resolve(value);
  }
  const submit = element("button", { class: "primary" }, action);
  const actions = element("div", { class: "actions" }, submit, cancel ? button(cancel, () => close(null)) : undefined);
  const form = element("form", {}, element("h2", {}, title), element("p", {}, text), field, actions);
  const dialog = element("dialog", { "aria-label": title }, form);
  // A prompt with no field is not confirmed by a reviewer who is still typing, though Enter and Space press a button.
  let quietSince = performance.now();
  dialog.addEventListener("keydown", (event) => {
    const isTooSoon = !field && performance.now() - quietSince < MIN_READING_MILLISECONDS;
    if ((event.key === "Enter" && (event.repeat || isTooSoon)) || (event.key === " " && isTooSoon)) event.preventDefault();
    if (event.key.length === 1) quietSince = performance.now();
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
