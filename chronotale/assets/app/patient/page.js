// A patient's timeline, with a pane beside it. Start reading here, and then `view.js`.

import { answered } from "../channel.js";
import { el, notice } from "../dom.js";
import { component } from "../host.js";
import { buildTimeline } from "../timeline/timeline.js";
import { keepAddress, readAddress } from "./address.js";
import { pane, splitter } from "./pane.js";
import { Page } from "./view.js";

/** @import { PageData } from "../types" */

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
  if (data.isStored) answered(); // any request makes the server read the record, ready for the next
  queueMicrotask(() => keepAddress(page, signal));
  addEventListener("popstate", () => readAddress(page, data), { signal });
});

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
