// Helpers for the page. Users' text only ever becomes a text node, and never markup.

export const byId = (id) => document.getElementById(id);

/** Make an element. An attribute that starts with "on" is a handler, and a string among the children is text. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value !== undefined) made.setAttribute(name, value);
  }
  made.append(...children.filter((child) => child !== undefined));
  return made;
}

export const button = (text, onclick, attributes = {}) => element("button", { type: "button", onclick, ...attributes }, text);

/** Quote users' text inside a sentence. The isolates keep right-to-left text from reordering the sentence. */
export const quoted = (text) => `“\u2068${text}\u2069”`;

export const number = (n) => n.toLocaleString("en");
export const counted = (n, noun, plural = `${noun}s`) => `${number(n)} ${n === 1 ? noun : plural}`;

/** Rounding never makes a share look like none or all. */
export function percent(share) {
  if (share === null) return "–";
  if (share > 0 && share < 0.005) return "<1%";
  return share < 1 && share >= 0.995 ? ">99%" : `${Math.round(share * 100)}%`;
}

export function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${counted(minutes, "minute")} ago`;
  return minutes < 1440 ? `${counted(Math.floor(minutes / 60), "hour")} ago` : `${counted(Math.floor(minutes / 1440), "day")} ago`;
}

export function showWaiting(n) {
  byId("count").textContent = number(n);
  byId("count").hidden = n === 0;
}

export function showError(error) {
  byId("error-text").textContent = error?.message ?? "";
  byId("error").hidden = !error;
}

/** Run one of a view's actions, unless another is under way, and show its error. */
export async function perform(view, action) {
  if (view.ariaBusy === "true") return;
  view.ariaBusy = "true";
  showError(null);
  try {
    await action();
  } catch (error) {
    showError(error);
  } finally {
    view.ariaBusy = "false";
    view.dispatchEvent(new Event("idle"));
  }
}

/** Run an action once the view is free. One that the reviewer has confirmed must not be dropped. */
export async function performInTurn(view, action) {
  while (view.ariaBusy === "true") await new Promise((resolve) => view.addEventListener("idle", resolve, { once: true }));
  return perform(view, action);
}
