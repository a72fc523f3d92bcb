// Modal questions to the reviewer.

import { button, element } from "./dom.js";

/** Resolve to whether the reviewer confirmed. `field` is an element to fill in, and without `cancel` there is no way out. */
export function confirm({ title, text, action, field, cancel = "Cancel" }) {
  const submit = element("button", { class: "primary", value: "yes" }, action);
  const actions = element("div", { class: "actions" }, submit, cancel ? button(cancel, () => dialog.close()) : undefined);
  const form = element("form", { method: "dialog" }, element("h2", {}, title), element("p", {}, text), field, actions);
  const dialog = element("dialog", { "aria-label": title }, form);
  // A key that is held down must not confirm the question that it opened.
  dialog.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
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
export async function askText(question, attributes) {
  const field = element("input", { required: "", "aria-label": question.title, ...attributes });
  const answered = confirm({ ...question, field });
  field.select();
  return (await answered) ? field.value.trim() : null;
}
