// Where the axis has its ticks, and what they say.

import { clock, DAY, dateOf, HOUR, MINUTE, MONTHS, number } from "../wording.js";

/** @import { Scale } from "./scale.js" */
/** @typedef {{ x: number, label: string, isMajor: boolean }} Tick */

const MONTH = 30.44 * DAY;
const APART = 68; // pixels
const IN_A_DAY = [MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR];
const times = (/** @type {number} */ unit, /** @type {number[]} */ counts) => counts.map((count) => count * unit);
const ON_THE_CALENDAR = [
  ...IN_A_DAY,
  ...times(DAY, [1, 2, 7, 14]),
  ...times(MONTH, [1, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 12000]),
];
const FROM_ZERO = [...IN_A_DAY, ...times(DAY, [1, 2, 7, 14, 30, 90, 180, 365, 730, 1825, 3650, 18250, 365000])];

/**
 * @param {Scale} scale
 * @param {number | null} zero Where days count from, if not by the calendar.
 * @returns {Tick[]}
 */
export function ticksOf(scale, zero) {
  const steps = zero === null ? ON_THE_CALENDAR : FROM_ZERO;
  const step = steps.find((each) => each * scale.pixelsASecond >= APART) ?? steps[steps.length - 1];
  /** @type {Tick[]} */
  const ticks = [];
  let previous = null;
  for (const time of candidates(scale, step, zero)) {
    const x = scale.x(time);
    if (x < 0 || x > scale.width || x - (ticks.at(-1)?.x ?? -Infinity) < 0.8 * APART) continue;
    ticks.push({ x, ...(zero === null ? dated(time, step, previous) : counted(time - zero)) });
    previous = time;
  }
  return ticks;
}

/**
 * In each stretch that is not folded. One that is too short for a round time is named by its start.
 * @param {Scale} scale
 * @param {number} step
 * @param {number | null} zero
 */
function* candidates({ window: [from, to], gaps }, step, zero) {
  const edges = [-Infinity, ...gaps.flatMap((gap) => [gap.from, gap.to]), Infinity];
  for (let at = 0; at < edges.length; at += 2) {
    const [start, end] = [Math.max(from, edges[at]), Math.min(to, edges[at + 1])];
    const round = [...roundTimes(start, end, step, zero)];
    yield* round.length || start >= end ? round : [Math.ceil(start / DAY) * DAY];
  }
}

/**
 * @param {number} start
 * @param {number} end
 * @param {number} step
 * @param {number | null} zero
 */
function* roundTimes(start, end, step, zero) {
  if (zero !== null || step < MONTH) {
    const origin = zero ?? 4 * DAY; // a Monday
    for (let time = origin + Math.ceil((start - origin) / step) * step; time <= end; time += step) yield time;
    return;
  }
  const months = Math.round(step / MONTH);
  for (let month = Math.floor((12 * dateOf(start).getUTCFullYear()) / months) * months; ; month += months) {
    const time = new Date(0).setUTCFullYear(0, month) / 1000;
    if (!(time <= end)) return;
    if (time >= start) yield time;
  }
}

/**
 * A tick names its year or its day only where that differs from the tick before.
 * @param {number} time
 * @param {number} step
 * @param {number | null} previous
 */
function dated(time, step, previous) {
  const date = dateOf(time);
  const [year, month] = [date.getUTCFullYear(), MONTHS[date.getUTCMonth()]];
  const isNewYear = previous === null || dateOf(previous).getUTCFullYear() !== year;
  if (step >= 12 * MONTH) return { label: String(year), isMajor: true };
  if (step < DAY && previous !== null && time % DAY) return { label: clock(time), isMajor: false };
  const parts = [step < MONTH && date.getUTCDate(), month, time % DAY ? clock(time) : isNewYear && year];
  return { label: parts.filter(Boolean).join(" "), isMajor: isNewYear || step < DAY };
}

/** @param {number} seconds */
function counted(seconds) {
  const days = Math.floor(seconds / DAY);
  const hours = seconds - days * DAY;
  return { label: hours ? clock(hours) : `day ${number(days).replace("-", "−")}`, isMajor: !hours };
}
