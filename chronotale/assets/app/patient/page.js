// A patient's timeline, with a pane beside it. Start reading here, and then `view.js`.

import { ask } from "../channel.js";
import { el, notice } from "../dom.js";
import { component } from "../host.js";
import { buildTimeline } from "../timeline/timeline.js";
import { keepAddress, readAddress } from "./address.js";
import { pane, splitter } from "./pane.js";
import { Page } from "./view.js";

/** @import { PageData } from "../types" */

const IDLE_MS = 2000;

export const mount = component((root, /** @type {PageData} */ data, signal) => {
  const page = new Page(data);
  readAddress(page, data);
  const timeline = el("section", { class: "timeline", "aria-label": "Timeline" });
  const frame = el("div", { class: "patient" }, timeline);
  frame.append(splitter(frame), pane(page, data));
  root.append(frame);
  fillTheScreen(frame, signal);
  if (data.windows.length) buildTimeline(timeline, page, data, signal);
  else timeline.append(notice("Nothing here has a date, so there is no timeline to draw."));
  if (data.isKept) keepScreen(page, signal);
  queueMicrotask(() => keepAddress(page, signal));
  addEventListener("popstate", () => readAddress(page, data), { signal });
});

/**
 * Has the server store the first screen now, and after each run of corrections. It reads the record too, ready for
 * the next request. A screen that could not be stored only makes the next opening slower.
 * @param {Page} page
 * @param {AbortSignal} signal
 */
function keepScreen(page, signal) {
  const keep = () => ask("keep").catch(() => {});
  const first = page.now.record;
  let timer = 0;
  page.watch(["record", "isSaving"], () => {
    clearTimeout(timer);
    if (page.now.record !== first && !page.now.isSaving) timer = window.setTimeout(keep, IDLE_MS);
  });
  signal.addEventListener("abort", () => clearTimeout(timer));
  keep();
}

/**
 * The rows scroll within it, so the axis stays in view.
 * @param {HTMLElement} frame
 * @param {AbortSignal} signal
 */
function fillTheScreen(frame, signal) {
  const main = frame.closest('[data-testid="stMainBlockContainer"]') ?? document.body;
  const fit = () =>
    frame.style.setProperty("--above", `${frame.getBoundingClientRect().top - main.getBoundingClientRect().top}px`);
  const watcher = new ResizeObserver(() => requestAnimationFrame(fit));
  watcher.observe(main);
  signal.addEventListener("abort", () => watcher.disconnect());
  fit();
}
