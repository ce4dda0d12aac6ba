// How times and numbers are worded.

/** @import { Mark } from "./types" */

export const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
export const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/** @param {number} time */
export const dateOf = (time) => new Date(time * 1000);

/** @param {number} time */
export function day(time) {
  const date = dateOf(time);
  return `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]} ${date.getUTCFullYear()}`;
}

/** @param {number} time */
export const clock = (time) => dateOf(time).toISOString().slice(11, 16);

/** @param {number} value */
export const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 6 });

/** @param {number} share */
export function percent(share) {
  if (share < 0.001) return "under 0.1%";
  return share > 0.99 ? "over 99%" : `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;
}

/**
 * Where days count from, and whether the axis has dates at all.
 * @typedef {{ zero: number | null, isDated: boolean }} Counting
 */

/**
 * @param {number} time
 * @param {Counting} counting
 * @param {boolean} withClock
 */
export function moment(time, { zero, isDated }, withClock = time % DAY !== 0) {
  const date = isDated && day(time) + (withClock ? ` ${clock(time)}` : "");
  const days = zero === null ? 0 : isDated ? Math.floor((time - zero) / DAY) : Math.round((time - zero) / DAY);
  return [date, zero !== null && `day ${number(days + 0).replace("-", "−")}`].filter(Boolean).join(", ");
}

/**
 * @param {Mark} mark
 * @param {Counting} counting
 */
export function when({ start, end, look }, counting) {
  const first = moment(start, counting);
  if (look.shape === "by") return `by ${moment(start - 1, counting, false)}`;
  if (look.shape === "from") return `from ${first}`;
  if (end === Infinity) return `since ${first}`;
  const last = end % DAY ? moment(end, counting) : moment(end - 1, counting, false);
  if (end - start <= MINUTE || first === last || look.shape === "point") return first;
  return `${look.shape === "band" ? "some time from " : ""}${first} to ${last}`;
}

/** @param {Mark} mark */
export const sideOf = ({ value, look: { low, high } }) =>
  value === null ? "" : high != null && value > high ? "high" : low != null && value < low ? "low" : "";

/** @param {Mark} mark */
export const result = (mark) => [number(mark.value ?? 0), mark.row.unit, sideOf(mark)].filter(Boolean).join(" ");

/** @param {Mark} mark */
export function range({ look: { low, high } }) {
  if (low != null && high != null) return `range ${number(low)} to ${number(high)}`;
  return high != null ? `range up to ${number(high)}` : low != null ? `range from ${number(low)}` : "";
}

/** @param {Mark} mark */
export const what = (mark) => mark.look.label || `${mark.row.name} ${result(mark)}`;
