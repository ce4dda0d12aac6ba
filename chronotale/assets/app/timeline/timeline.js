// The timeline, put together. Nothing here asks the server for anything.

import { el } from "../dom.js";
import { axis } from "./axis.js";
import { crosshair } from "./crosshair.js";
import { listenForGestures } from "./gestures.js";
import { listenForKeys } from "./keys.js";
import { Lanes } from "./lanes.js";
import { fillLegend } from "./legend.js";
import { overview } from "./overview.js";
import { pointAt, riskLane } from "./risk.js";
import { toolbar } from "./toolbar.js";

/** @import { PageData } from "../types" */
/** @import { Page } from "../patient/view.js" */

/**
 * @param {HTMLElement} element It is on the page already, so that it has a width.
 * @param {Page} page
 * @param {PageData} data
 * @param {AbortSignal} signal
 */
export function buildTimeline(element, page, data, signal) {
  const [lanes, ruler, legend] = [new Lanes(page), axis(page), el("ul", { class: "legend", "aria-label": "Legend" })];
  const risk = data.risks.length > 0 && riskLane(page, data.risks);
  const plot = el(
    "div",
    { class: "plot", tabindex: 0, role: "group", "aria-label": "Rows on the time axis" },
    ruler,
    risk,
    lanes.element,
  );
  const xOf = (/** @type {MouseEvent} */ event) => event.clientX - ruler.getBoundingClientRect().left;
  plot.append(...crosshair(plot, lanes, page, xOf));
  element.append(toolbar(page, data), overview(page), plot, legend);

  page.watch(["isSaving"], () => element.setAttribute("aria-busy", String(page.now.isSaving)));
  listenForKeys(element, lanes, page, signal);
  listenForGestures(plot, lanes.element, page, xOf, (press) => {
    const marks = lanes.lineOf(press.target)?.drawing?.targetAt(xOf(press))?.marks;
    const { risk: shown, scale } = page.now;
    if (marks) clicked(page, marks);
    else if (shown?.canExplain && risk && press.target instanceof Node && risk.contains(press.target)) {
      page.set({ panel: "risk", point: shown.times[pointAt(shown, scale.time(xOf(press) + 2))] });
    }
  });

  const measure = () => ruler.clientWidth && page.set({ width: ruler.clientWidth });
  new ResizeObserver(() => {
    measure();
    lanes.draw();
  }).observe(lanes.element);
  measure();
  page.watch(["scale", "mark", "lit"], () => lanes.forget()); // before the rows are chosen, so that none is drawn twice
  // The rows change only once the window rests, so that none moves from under the hand.
  page.watch(
    [
      "record",
      "settled",
      "filter",
      "found",
      "pins",
      "folded",
      "unfolded",
      "since",
      "series",
      "times",
      "explanation",
      "panel",
    ],
    () => lanes.choose(),
  );
  page.watch(["scale", "mark", "lit"], () => lanes.draw());
  page.watch(["panel", "risk", "point"], () => page.now.panel === "risk" && lanes.element.scrollTo(0, 0));
  page.watch(["series", "mark"], () => lanes.reveal(page.now.series));
  page.watch(
    ["record", "settled", "width", "filter", "found", "pins", "folded", "unfolded", "series", "explanation", "panel"],
    () => fillLegend(legend, lanes),
  );
  lanes.element.addEventListener("scrollend", () => fillLegend(legend, lanes));
}

/**
 * A stay is fitted, and so is a count whose marks can be told apart.
 * @param {Page} page
 * @param {import("../types").Mark[]} marks
 */
function clicked(page, marks) {
  const [first, last] = [marks[0], marks[marks.length - 1]];
  const stay = marks.find(({ row, look }) => row.lane === "stays" && row.version && look.shape === "bar");
  const isOneStay = stay && marks.every(({ start }) => Math.abs(start - stay.start) <= stay.end - stay.start);
  if (isOneStay || last.start > first.start) page.fit(marks);
  if (isOneStay || last.start === first.start) page.choose(isOneStay ? stay : first);
}
