// Keeps the page and its URL in step, so that a reload or a link shows the same view.

import { instant, iso, parameter, rewrite, wholeNumber } from "../url.js";

/** @import { PageData } from "../types" */
/** @import { Page } from "./view.js" */

const setOf = (/** @type {string} */ name) => new Set(parameter(name).split(" ").filter(Boolean));

/**
 * @param {Page} page
 * @param {PageData} data
 */
export function readAddress(page, data) {
  const { record } = page.now;
  const [from, to, at] = [instant("from"), instant("to"), instant("at")];
  const [start, end] = [wholeNumber("start"), wholeNumber("end")];
  const row = record.rows.get(parameter("series")) ?? record.rows.get(parameter("series") && (data.series ?? ""));
  const risk = data.risks.find(({ key }) => key === parameter("risk")) ?? data.risks[0];
  const panels = [record.notes.length > 0 && "note", "details", risk?.canExplain && "risk", "aside"].filter(Boolean);
  /** @type {import("../types").Window} */
  const window = from !== null && to !== null && from < to ? [from, Math.max(to, from + 600)] : record.home;
  page.set({
    ...{ window, settled: window, isFolded: Boolean(parameter("fold")) },
    ...{ zero: data.axis.zero ?? instant("zero"), since: instant("since") },
    ...{ folded: setOf("less"), unfolded: setOf("more"), pins: setOf("pins") },
    ...{ risk, point: instant("point") },
    panel: String(panels.find((panel) => panel === parameter("panel")) ?? panels[0]),
    series: row?.id ?? null,
    mark: (at !== null && row?.marks.findLast((mark) => mark.start <= at)) || null,
    note: (record.notes.find(({ key }) => key === wholeNumber("note")) ?? record.notes.at(-1))?.key ?? null,
    span: start !== null && end !== null && start < end ? [start, end] : null,
  });
}

/**
 * @param {Page} page
 * @param {AbortSignal} signal
 */
export function keepAddress(page, signal) {
  const place = () => parameter("patient") + parameter("page");
  const ours = place();
  let isFirst = true;
  page.watch(
    [
      "settled",
      "isFolded",
      "zero",
      "since",
      "folded",
      "unfolded",
      "pins",
      "panel",
      "series",
      "mark",
      "note",
      "span",
      "risk",
      "point",
    ],
    () => {
      const { settled, record, isFolded, zero, isDated, since, panel, series, mark, note, span, risk, point } =
        page.now;
      const [from, to] = settled === record.home ? [] : settled.map(iso);
      const [less, more, pins] = [page.now.folded, page.now.unfolded, page.now.pins].map((set) => [...set].join(" "));
      if (!isFirst && !signal.aborted && place() === ours) {
        rewrite({
          ...{
            from,
            to,
            fold: isFolded ? 1 : null,
            zero: isDated ? iso(zero) : null,
            since: iso(since),
            less,
            more,
            pins,
          },
          ...{ panel, series, at: iso(mark?.start ?? null), note, start: span?.[0], end: span?.[1] },
          ...{ risk: risk?.key, point: iso(point) },
        });
      }
      isFirst = false;
    },
  );
}
