// Show the view that the address names, as in #files or #queue/FILE.

import { get } from "./api.js";
import { byId, showWaiting } from "./dom.js";
import * as files from "./files.js";
import * as overview from "./overview.js";
import * as queue from "./queue.js";

const VIEWS = { queue, files, overview };
const POLL_MILLISECONDS = 10_000;

// A view reports the errors of its own requests, so a failure here is left unsaid.
const updateCount = () => get("review/summary").then(({ waiting }) => showWaiting(waiting), () => {});

function showView() {
  const [wanted, argument] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(VIEWS, wanted) ? wanted : "queue";
  for (const link of document.querySelectorAll("nav a")) {
    byId(`${link.dataset.view}-view`).hidden = link.dataset.view !== name;
    link.ariaCurrent = link.dataset.view === name ? "page" : null;
  }
  VIEWS[name].open(argument);
  updateCount();
}

addEventListener("hashchange", showView);
byId("reload").addEventListener("click", showView);
document.addEventListener("queue-changed", updateCount);
setInterval(() => document.hidden || updateCount(), POLL_MILLISECONDS);
showView();
