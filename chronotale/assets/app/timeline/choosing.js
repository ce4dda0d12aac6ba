// Which rows are shown. The server has ranked them, and this takes those that the window holds.

import { isWithin } from "./record.js";

/** @import { Row } from "../types" */
/** @import { View } from "../patient/view.js" */
/** @typedef {{ id: string, title: string, rows: Row[], rest: Row[] }} Lane `rest` have no row of their own. */

const [MOST_IN_A_LANE, MOST_STAYS_NAMED, LATEST_STAYS, SHORT_STORY] = [150, 5, 3, 18]; // rows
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
  const { record, window, pins, folded, unfolded, filter, times, series } = view;
  const all = [...record.rows.values()];
  const isWhole = window[0] <= record.home[0] + 1 && window[1] >= record.home[1] - 1;
  const reasons = reasonRows(view).filter((row) => !pins.has(row.id));
  const isHere = (/** @type {Row} */ row) =>
    (isWhole && record.opening.has(row.id)) || row.marks.some((mark) => isWithin(mark, window));
  const offered = all.filter((row) =>
    filter ? matches(row, view) : row.id === series || ((view.showsSensitive || !row.sensitive) && isHere(row)),
  );
  const lanes = LANES.map(([id, title, share]) => {
    const own = offered.filter(
      (row) => row.lane === id && !pins.has(row.id) && (row.isAStay || !reasons.includes(row)),
    );
    const stays = own.filter((row) => row.isAStay);
    const isCrowded = stays.length > MOST_STAYS_NAMED;
    const ranked = isCrowded ? own.filter((row) => !row.isAStay) : own;
    const notable = ranked.filter((row) => !record.background.has(row.id));
    const first = isWhole ? ranked.filter((row) => record.opening.has(row.id)) : notable.slice(0, share);
    // A short story leaves room to show something of every lane.
    if (!first.length && id !== "stays" && record.opening.size < SHORT_STORY) first.push(...notable.slice(0, 3));
    first.push(...(isCrowded ? latest(stays, window) : isWhole ? stays : []));
    const isShown = (/** @type {Row} */ row) => first.includes(row) || row.id === series || isNew(row, view);
    const rows = folded.has(id)
      ? []
      : own.filter((row) => !reasons.includes(row) && (filter || unfolded.has(id) || isShown(row)));
    rows.length = Math.min(rows.length, MOST_IN_A_LANE);
    const rest = own.filter((row) => !rows.includes(row) && !reasons.includes(row));
    if (isCrowded && !(filter || folded.has(id))) rows.unshift(allOf(stays));
    if (id === "stays" && times?.marks.length && !(filter || folded.has(id))) rows.push(times);
    return { id, title, rows, rest };
  });
  const pinned = { id: "pinned", title: "Pinned", rows: all.filter((row) => pins.has(row.id)), rest: [] };
  const [rows, rest] = folded.has("reasons") ? [[], reasons] : [reasons, []];
  return [pinned, { id: "reasons", title: "What moved the risk", rows, rest }, ...lanes].filter(
    ({ rows, rest }) => rows.length + rest.length,
  );
}

/**
 * @param {Row[]} stays
 * @param {import("../types").Window} window
 */
function latest(stays, window) {
  const last = (/** @type {Row} */ row) => row.marks.findLast((mark) => isWithin(mark, window))?.start ?? 0;
  return stays.toSorted((first, second) => last(second) - last(first)).slice(0, LATEST_STAYS);
}

/**
 * Twenty stays would fill the screen, so they share a row. Each mark still belongs to its own.
 * @param {Row[]} stays
 * @returns {Row}
 */
function allOf(stays) {
  const marks = stays.flatMap((row) => row.marks).sort((first, second) => first.start - second.start);
  return { id: "hospital", version: "", lane: "stays", name: "Hospital stays", label: "Hospital stays", marks };
}

/**
 * While a risk is explained, the rows of its reasons stand under the curve, in the order of their list.
 * @param {View} view
 */
function reasonRows({ record, explanation, panel, filter }) {
  if (panel !== "risk" || !explanation || filter) return [];
  const ids = new Set([
    ...explanation.reasons.map(({ row }) => row ?? ""),
    ...explanation.arcs.flatMap(([first, , second]) => [first, second]),
    ...explanation.changes.map(([row]) => row),
  ]);
  return [...ids].flatMap((id) => record.rows.get(id) ?? []);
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
