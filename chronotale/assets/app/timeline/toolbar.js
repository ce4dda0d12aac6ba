// The controls above the timeline.

import { el, facts, refill, select } from "../dom.js";
import { changed, go } from "../url.js";
import { day } from "../wording.js";
import { KEYS } from "./keys.js";

/** @import { PageData } from "../types" */
/** @import { Page } from "../patient/view.js" */
/** @typedef {{ target: HTMLSelectElement & HTMLInputElement }} Change */

/**
 * @param {Page} page
 * @param {PageData} data
 */
export function toolbar(page, data) {
  const find = el("input", {
    type: "search",
    placeholder: "Find in this record",
    "aria-label": "Find in this record",
    maxlength: 200,
    input: (/** @type {Change} */ { target }) => page.set({ filter: target.value.trim() }),
  });
  const controls = el("div", { class: "controls" });
  page.watch(["settled", "record", "gaps", "zero", "since"], () => {
    const { isFolded, zero, isDated } = page.now;
    const zoom = (/** @type {string} */ name, /** @type {string} */ sign, /** @type {number} */ factor) =>
      el("button", { name, "aria-label": name, title: name, click: () => page.move({ factor }) }, sign);
    const fold = {
      name: "fold",
      title: "Fold the long stretches in which nothing happened",
      "aria-pressed": isFolded,
      click: () => page.set({ isFolded: !isFolded }),
    };
    refill(
      controls,
      windowChooser(page),
      zoom("Zoom in", "+", 0.4),
      zoom("Zoom out", "−", 2.5),
      el("button", fold, "Fold gaps"),
      data.visits.length > 1 && sinceChooser(page, data.visits),
      isDated && zero !== null && el("button", { click: () => page.set({ zero: null }) }, `Day 0: ${day(zero)} ✕`),
      Object.keys(data.axes).length > 1 && axisChooser(data),
    );
  });
  const keys = el("div", { id: "timeline-keys", popover: true }, el("h3", {}, "Keys"), facts(KEYS));
  return el("div", { class: "toolbar" }, find, controls, el("button", { popovertarget: keys.id }, "Keys"), keys);
}

/** @param {Page} page */
function windowChooser(page) {
  const { record, window } = page.now;
  const isShown = (/** @type {[string, number, number]} */ [, from, to]) =>
    Math.abs(from - window[0]) + Math.abs(to - window[1]) < 2;
  const chosen = record.windows.findIndex(isShown);
  const change = (/** @type {Change} */ { target }) => {
    const [, from, to] = record.windows[Number(target.value)] ?? ["", ...window];
    page.set({ window: [from, to] });
  };
  const names = new Map(record.windows.map(([name], at) => [at, name]));
  if (chosen < 0) names.set(chosen, "Zoomed");
  return select({ name: "window", "aria-label": "Window", change }, names, chosen);
}

/**
 * @param {Page} page
 * @param {number[]} visits
 */
function sinceChooser(page, visits) {
  const { since } = page.now;
  const change = (/** @type {Change} */ { target }) => page.set({ since: target.value ? Number(target.value) : null });
  const times = since === null || visits.includes(since) ? visits : [since, ...visits];
  const names = new Map([
    ["", "New since…"],
    ...times.map((time) => /** @type {const} */ ([`${time}`, `Since ${day(time)}`])),
  ]);
  return select({ name: "since", "aria-label": "New since", change }, names, since ?? "");
}

/** @param {PageData} data */
function axisChooser({ axes, axis }) {
  const change = (/** @type {Change} */ { target }) =>
    go(changed({ axis: target.value, from: null, to: null, zero: null }));
  return select({ name: "axis", "aria-label": "Axis", change }, Object.entries(axes), axis.origin ?? "calendar");
}
