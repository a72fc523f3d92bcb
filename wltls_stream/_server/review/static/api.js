// Requests to the server. If it wants a token, the reviewer is asked, and the token is kept until the tab closes.

import { askText } from "./dialog.js";

const ROOT = new URL("..", import.meta.url); // A proxy may serve everything under a prefix.
let tokenPrompt = null; // Requests that fail together share one prompt.

export class ApiError extends Error {
  constructor(status, cause, choice) {
    super(`${cause[0].toUpperCase()}${cause.slice(1)}.`);
    this.status = status;
    this.choice = choice; // An upload can need one before it is sent again.
  }
}

async function askForToken() {
  const text = sessionStorage.getItem("token") === null
    ? "This server needs its token. Ask the person who runs it."
    : "That token does not allow reviewing. Please try again.";
  const prompt = { title: "Access token", text, action: "Continue", cancel: null };
  const token = await askText(prompt, { type: "password", autocomplete: "current-password" });
  // A header carries bytes, so the token is sent as its UTF-8.
  if (token !== null) sessionStorage.setItem("token", String.fromCharCode(...new TextEncoder().encode(token)));
  tokenPrompt = null;
}

export async function request(route, query = {}, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { ...options.headers, ...(token ? { Authorization: `Bearer ${token}` } : {}) };
  const url = new URL(route, ROOT);
  url.search = new URLSearchParams(query);
  const response = await fetch(url, { ...options, headers, cache: "no-store" }).catch(() => {
    throw new ApiError(0, "the server does not answer. Check your connection, and try again");
  });
  if (response.ok) return response;
  const { detail, choice } = await response.json().catch(() => ({}));
  if (response.headers.has("WWW-Authenticate")) {
    if (token === sessionStorage.getItem("token")) await (tokenPrompt ??= askForToken());
    return request(route, query, options);
  }
  if (response.status === 503) throw new ApiError(503, `the server cannot save just now, so try again in a moment (${detail})`);
  throw new ApiError(response.status, detail ?? `the server answered with the error ${response.status}`, choice);
}

export const get = async (route, query) => (await request(route, query)).json();

export async function post(route, body) {
  const headers = { "Content-Type": "application/json" };
  return (await request(route, {}, { method: "POST", headers, body: JSON.stringify(body) })).json();
}
