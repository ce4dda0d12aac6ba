// The shape of each kind of mark. Shapes say all that colours do, so the timeline reads in black and white.

import { sideOf } from "../wording.js";

/** @import { Mark } from "../types" */

/** @type {Record<string, [meaning: string, path: string]>} Each path starts from the mark's middle. */
export const GLYPHS = {
  coded: ["Coded", "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0 -6 0"],
  read: ["Read from a note", "m0 -4.5l4.5 4.5l-4.5 4.5l-4.5 -4.5z"],
  confirmed: ["Confirmed", "m0 -5.5l1.6 3.7l4 .4l-3 2.6l.9 4l-3.5 -2.1l-3.5 2.1l.9 -4l-3 -2.6l4 -.4z"],
  by: ["By then", "m0 -4v8l-7 -4z"],
  from: ["From then", "m0 -4v8l7 -4z"],
  high: ["High", "m0 -4l4 7h-8z"],
  low: ["Low", "m0 4l4 -7h-8z"],
  disputed: ["Dates disagree", "m-4 -4l8 8m0 -8l-8 8"],
  note: ["Note", "m-3 -4h6v8h-6z"],
  due: ["Due", "m0 6v-12l8 3l-8 3"],
  overdue: ["Overdue", "m0 6v-12l8 3l-8 3m11 -6v7m0 2v2"],
};

/** @type {Record<string, string>} */
export const BARS = {
  bar: "Lasted",
  open: "Goes on",
  held: "Held",
  stopped: "Stopped",
  band: "Some time in here",
};

/** @param {Mark} mark */
export const glyphOf = (mark) => (mark.look.shape in GLYPHS ? mark.look.shape : sideOf(mark) || mark.look.basis);

/**
 * An open bar ends in an arrow, and a stopped one in a post.
 * @param {string} shape
 * @param {number} left
 * @param {number} right
 * @param {number} y
 */
export function barPath(shape, left, right, y) {
  if (shape === "open") return `M${left} ${y - 6}H${right - 6}l6 6l-6 6H${left}z`;
  return `M${left} ${y - 6}H${right}v12H${left}z${shape === "stopped" ? `M${right} ${y - 9}v18m1 0v-18` : ""}`;
}
