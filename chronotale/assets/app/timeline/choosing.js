// Which rows are shown. The server has ranked them, and this takes those that the window holds.

import { isWithin } from "./record.js";

/** @import { Row } from "../types" */
/** @import { View } from "../patient/view.js" */
/** @typedef {{ id: string, title: string, rows: Row[], rest: Row[] }} Lane `rest` have no row of their own. */

const MOST_IN_A_LANE = 150;
/** @type {[id: string, title: string, share: number][]} The share is how many rows it has in a narrower window. */
const LANES = [
  ["stays", "Stays and notes", 4],
  ["problems", "Problems", 6],
  ["drugs", "Drugs", 9],
  ["treatment", "Treatment", 4],
  ["procedures", "Procedures", 4],
  ["due", "Due", 4],
  ["results", "Results", 7],
];

/**
 * @param {View} view
 * @returns {Lane[]}
 */
export function lanesOf(view) {
  const { record, window, pins, folded, unfolded, filter, times } = view;
  const all = [...record.rows.values()];
  const isWhole = window[0] <= record.home[0] + 1 && window[1] >= record.home[1] - 1;
  const wanted = wantedRows(view);
  const isHere = (/** @type {Row} */ row) =>
    (isWhole && record.opening.has(row.id)) || row.marks.some((mark) => isWithin(mark, window));
  const offered = all.filter((row) =>
    filter ? matches(row, view) : wanted.has(row.id) || ((view.showsSensitive || !row.sensitive) && isHere(row)),
  );
  const lanes = LANES.map(([id, title, share]) => {
    const own = offered.filter((row) => row.lane === id && !pins.has(row.id));
    const first = isWhole
      ? own.filter((row) => record.opening.has(row.id))
      : own.filter((row) => !record.background.has(row.id)).slice(0, share);
    const isShown = (/** @type {Row} */ row) => first.includes(row) || wanted.has(row.id) || isNew(row, view);
    const rows = folded.has(id) ? [] : own.filter((row) => filter || unfolded.has(id) || isShown(row));
    rows.length = Math.min(rows.length, MOST_IN_A_LANE);
    const rest = own.filter((row) => !rows.includes(row));
    if (id === "stays" && times?.marks.length && !(filter || folded.has(id))) rows.push(times);
    return { id, title, rows, rest };
  });
  const pinned = { id: "pinned", title: "Pinned", rows: all.filter((row) => pins.has(row.id)), rest: [] };
  return [pinned, ...lanes].filter(({ rows, rest }) => rows.length + rest.length);
}

/**
 * Those that something else on the page points at.
 * @param {View} view
 */
function wantedRows({ series, explanation, panel }) {
  const reasons = panel === "risk" && explanation ? explanation.reasons.flatMap((reason) => reason.rows) : [];
  const arcs = panel === "risk" && explanation ? explanation.arcs.flatMap(([first, , second]) => [first, second]) : [];
  return new Set([series, ...reasons, ...arcs]);
}

/**
 * @param {Row} row
 * @param {View} view
 */
export const isNew = (row, { since }) => since !== null && (row.known ?? -Infinity) > since;

/**
 * @param {Row} row
 * @param {View} view
 */
function matches(row, { filter, found }) {
  const name = row.name.toLowerCase();
  const words = filter.toLowerCase().split(/\s+/);
  return words.every((word) => name.includes(word)) || Boolean(found?.rows.includes(row.id));
}
