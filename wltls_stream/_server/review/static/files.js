// The view in which a reviewer uploads files, and downloads them with their labels.

import { get, post, request } from "./api.js";
import { askChoice, confirm } from "./dialog.js";
import { ago, button, byId, counted, element, number, perform, performInTurn, quoted } from "./dom.js";

const view = byId("files-view");
const say = (sentence) => (byId("file-status").textContent = sentence);

export const open = () => perform(view, refresh);

async function refresh() {
  byId("file-list").replaceChildren(...(await get("review/files")).map(fileView));
}

function fileView(file) {
  const progress = file.waiting ? `${number(file.waiting)} to review` : "nothing left to review";
  const about = element(
    "div",
    {},
    element("h2", { dir: "auto" }, file.name),
    element("p", {}, `${counted(file.rows, "row")}, ${progress}`),
    element("p", { class: "muted small" }, `Uploaded ${ago(file.time)}. The model reads ${file.columns.map(quoted).join(", ")}.`),
    ...file.notes.map((note) => element("p", { class: "muted small" }, `Note: ${note}.`)),
  );
  const actions = element(
    "div",
    { class: "actions" },
    file.waiting ? element("a", { class: "button primary", href: `#queue/${file.file}` }, "Review") : undefined,
    button("Download with labels", () => download(file), { class: file.waiting ? undefined : "primary" }),
    button("Remove", () => remove(file)),
  );
  return element("li", { class: "card" }, about, actions);
}

/** Send the file, and again with each choice that the server asks for. Resolve to null if the reviewer cancels. */
async function send(file, query) {
  const options = { method: "POST", headers: { "Content-Type": "application/octet-stream" }, body: file };
  say(`Reading ${quoted(file.name)}…`);
  try {
    return await (await request("review/upload", query, options)).json();
  } catch (error) {
    say("");
    if (error.status === 413) throw new Error("The file is too large for this server. Split it, and upload the parts.");
    if (!error.choice) throw error;
    const prompt = { title: "How should the file be read?", text: error.message, action: "Continue" };
    const values = await askChoice(prompt, error.choice.options, error.choice.several);
    if (values === null) return null;
    return send(file, values.length ? { ...query, [error.choice.parameter]: values.join() } : query);
  }
}

function upload(file) {
  if (!file) return;
  return performInTurn(view, async () => {
    const uploaded = await send(file, { name: file.name });
    if (uploaded === null) return;
    say(`Read ${counted(uploaded.rows, "row")}, with ${number(uploaded.waiting)} to review.`);
    await refresh();
    document.dispatchEvent(new Event("queue-changed"));
    byId("file-list").querySelector(".primary").focus();
  });
}

function download(file) {
  return perform(view, async () => {
    const response = await request("review/download", { file: file.file }); // A plain link could not carry the token.
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    const link = element("a", { href: URL.createObjectURL(await response.blob()), download: name });
    link.click();
    URL.revokeObjectURL(link.href);
    say(`Downloaded ${quoted(name)}.`);
  });
}

async function remove(file) {
  const text = "Its rows leave the queue, and you can no longer download it. The model keeps what it has learned from it.";
  if (!(await confirm({ title: `Remove ${quoted(file.name)}?`, text, action: "Remove" }))) return;
  await performInTurn(view, async () => {
    await post("review/remove", { file: file.file });
    say(`Removed ${quoted(file.name)}.`);
    await refresh();
    document.dispatchEvent(new Event("queue-changed"));
    byId("choose").focus();
  });
}

byId("choose").addEventListener("click", () => byId("file-input").click());
byId("file-input").addEventListener("change", async ({ target }) => {
  await upload(target.files[0]);
  target.value = ""; // Choosing the same file again must count as a change.
});
for (const type of ["dragover", "dragleave", "drop"]) {
  view.addEventListener(type, (event) => {
    event.preventDefault();
    byId("drop").classList.toggle("over", type === "dragover");
    if (type === "drop") upload(event.dataTransfer.files[0]);
  });
}
