// Asking the daemon twice a second, and saying so when it does not answer.

import { byId } from "./dom.js";
import { drawBanner, drawRows, drawStation, drawView } from "./panels.js";

const PAUSE_MS = 500;
const PATIENCE_MS = 3000;
const SEARCH_PATIENCE_MS = 30000;
const LOST = "Not current: no connection to the station. Trying again";

const chosen = new URLSearchParams(location.search).get("instrument") ?? "";
let state = null;
let view = null;
let heardAt = Date.now();
let isSearching = false;

async function ask(path, parameters, patience) {
  const giveUp = new AbortController();
  const timer = setTimeout(() => giveUp.abort(), patience);
  try {
    const reply = await fetch(`${path}?${new URLSearchParams(parameters)}`, { signal: giveUp.signal });
    if (reply.status === 404 && chosen) location.search = ""; // the instrument was taken out
    if (!reply.ok) throw new Error(await reply.text());
    return await reply.json();
  } finally {
    clearTimeout(timer);
  }
}

// One search at a time, and again if the words changed meanwhile.
async function showRows() {
  const words = () => byId("search").value.trim();
  const sample = words();
  if (!view || (sample && isSearching)) return;
  if (!sample) return drawRows(view.recent, state.now, !view.recent.length && "None yet.");
  isSearching = true;
  const found = await ask("search", { instrument: state.instrument, sample }, SEARCH_PATIENCE_MS)
    .catch(() => null);
  isSearching = false;
  if (sample !== words()) return showRows();
  if (!found) return drawRows([], state.now, "The search failed; try it again.");
  const count = found.more ? `The newest ${found.rows.length} of more` : found.rows.length;
  drawRows(found.rows, state.now, `${count} found.`);
}

async function follow() {
  try {
    const day = new Date(state?.now).toDateString();
    state = await ask("state", { instrument: chosen, edition: state?.edition ?? "" }, PATIENCE_MS);
    heardAt = Date.now();
    view = state.view ?? view;
    drawBanner(state, view, null);
    drawStation(state);
    if (state.view) drawView(view);
    if (state.view || day !== new Date(state.now).toDateString()) showRows();
  } catch (error) {
    console.warn(error);
    drawBanner(state, view, LOST);
  } finally {
    setTimeout(follow, PAUSE_MS);
  }
}

byId("search").addEventListener("input", showRows);
addEventListener("resize", () => view && drawView(view));
// A tablet that wakes would show its old verdict as live until the next answer.
document.addEventListener("visibilitychange", () => {
  if (Date.now() - heardAt > PATIENCE_MS) drawBanner(state, view, LOST);
});
follow();
