// From times to pixels and back, with long quiet gaps folded if that is asked for.

import { DAY, MINUTE } from "../wording.js";

/** @import { Window } from "../types" */
/** @import { Record } from "./record.js" */

const NARROWEST = 10 * MINUTE;
const [QUIET_SHARE, SHORTEST_GAP] = [0.02, 21 * DAY];
const FOLDED_SHARE = 0.02; // of the time that is not folded

/** @typedef {{ from: number, to: number, length: number }} Gap `length` is how long it counts as. */

/**
 * The stretches in which nothing starts or ends.
 * @param {Record} record
 * @returns {Gap[]}
 */
export function quietGaps({ rows, extent, home }) {
  const edges = [...rows.values()].flatMap((row) => row.marks.flatMap(({ start, end }) => [start, end]));
  const times = Float64Array.from([...edges.filter(Number.isFinite), ...extent]).sort();
  const shortest = Math.max(SHORTEST_GAP, QUIET_SHARE * (home[1] - home[0]));
  const margin = Math.min(shortest / 8, 2 * DAY);
  const gaps = [];
  for (let at = 1; at < times.length; at++) {
    if (times[at] - times[at - 1] > shortest) gaps.push({ from: times[at - 1] + margin, to: times[at] - margin });
  }
  const left = gaps.reduce((sum, { from, to }) => sum - (to - from), extent[1] - extent[0]);
  return gaps.map((gap) => ({ ...gap, length: Math.min(FOLDED_SHARE * left, gap.to - gap.from) }));
}

export class Scale {
  /**
   * @param {Window} window
   * @param {number} width
   * @param {Gap[]} gaps
   */
  constructor(window, width, gaps) {
    this.window = window;
    this.width = width;
    this.gaps = gaps;
    this.first = this.#folded(window[0]);
    this.pixelsASecond = width / (this.#folded(window[1]) - this.first);
  }

  /** @param {number} time */
  x(time) {
    return (this.#folded(time) - this.first) * this.pixelsASecond;
  }

  /** @param {number} x */
  time(x) {
    let time = this.first + x / this.pixelsASecond;
    for (const { from, to, length } of this.gaps) {
      if (time <= from) break;
      time += (to - from - length) * Math.min(1, (time - from) / length);
    }
    return time;
  }

  /**
   * The window after a zoom about one pixel and a move. Some of the record always stays in sight.
   * @param {{ factor?: number, about?: number, by?: number }} move
   * @param {Window} extent
   * @returns {Window}
   */
  moved({ factor = 1, about = this.width / 2, by = 0 }, extent) {
    const [first, last] = extent.map((time) => this.x(time));
    const widest = Math.max((1.5 * (last - first)) / this.width, 1);
    const zoom = Math.min(Math.max(factor, (NARROWEST * this.pixelsASecond) / this.width), widest);
    const width = this.width * zoom;
    const left = Math.min(Math.max(about * (1 - zoom) + by, first - 0.8 * width), last - 0.2 * width);
    return [this.time(left), this.time(left + width)];
  }

  /** @param {number} time */
  #folded(time) {
    let folded = time;
    for (const { from, to, length } of this.gaps) {
      if (time <= from) break;
      folded -= (to - from - length) * Math.min(1, (time - from) / (to - from));
    }
    return folded;
  }
}

/**
 * A window that fits a stretch of time.
 * @param {number} start
 * @param {number} end
 * @returns {Window}
 */
export function around(start, end) {
  const margin = end - start < MINUTE ? DAY / 2 : Math.max(0.06 * (end - start), NARROWEST / 2);
  return [start - margin, end + margin];
}
