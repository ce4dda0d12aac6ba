// The keys of the timeline. They work while the focus is in it, or on nothing in particular.

import { isShortcut } from "../dom.js";
import { toggled } from "../state.js";

/** @import { Page } from "../patient/view.js" */
/** @import { Lanes } from "./lanes.js" */

export const KEYS = {
  "+ and −": "Zoom. So does the wheel, or a pinch.",
  "← and →": "Pan. So does a drag.",
  0: "Show the whole record.",
  "↑ and ↓": "Go to another row.",
  ", and .": "Choose the row's previous or next mark.",
  F: "Fit the window to the chosen mark.",
  P: "Pin the row.",
  "/": "Find a row or a sentence.",
};

/**
 * @param {HTMLElement} timeline
 * @param {Lanes} lanes
 * @param {Page} page
 * @param {AbortSignal} signal
 */
export function listenForKeys(timeline, lanes, page, signal) {
  const press = (/** @type {KeyboardEvent} */ event) => {
    const { target } = event;
    if (!(target instanceof Node && (timeline.contains(target) || target.contains(timeline)))) return;
    const { mark, width, window, record, pins, series } = page.now;
    const line = lanes.lineOf(event.target) ?? lanes.lines.find(({ row }) => row?.id === series);
    const step = (/** @type {number} */ by) => {
      const marks = line?.row?.marks ?? [];
      const first = marks.findIndex((each) => each.end >= window[0]);
      const chosen = mark ? marks.indexOf(mark) : -1;
      const next = marks[chosen < 0 ? Math.max(first, 0) : chosen + by];
      if (next) page.choose(next);
    };
    const focus = (/** @type {number} */ by) => {
      const next = lanes.lines[(line ? lanes.lines.indexOf(line) : -1) + by];
      /** @type {HTMLElement | null | undefined} */ (next?.element.querySelector(".name, .title"))?.focus();
    };
    /** @type {Record<string, () => unknown>} */
    const actions = {
      "+": () => page.move({ factor: 0.6 }),
      "=": () => page.move({ factor: 0.6 }),
      "-": () => page.move({ factor: 1 / 0.6 }),
      0: () => page.set({ window: record.home }),
      arrowleft: () => page.move({ by: -width / 6 }),
      arrowright: () => page.move({ by: width / 6 }),
      arrowup: () => focus(-1),
      arrowdown: () => focus(1),
      ",": () => step(-1),
      ".": () => step(1),
      f: () => mark && page.fit([mark]),
      p: () => line?.row && page.set({ pins: toggled(pins, line.row.id) }),
      "/": () => timeline.querySelector("input")?.focus(),
    };
    const action = actions[event.key.toLowerCase()];
    if (!action || !isShortcut(event)) return;
    event.preventDefault();
    action();
  };
  document.addEventListener("keydown", press, { signal });
}
