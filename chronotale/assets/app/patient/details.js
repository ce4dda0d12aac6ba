// The chosen row within the window, and what its chosen mark rests on.

import { ask, latest } from "../channel.js";
import { el, facts, hint, notice, refill, svg, table } from "../dom.js";
import { toggled } from "../state.js";
import { Drawing, drawValues } from "../timeline/drawing.js";
import { isWithin } from "../timeline/record.js";
import { Scale } from "../timeline/scale.js";
import { ticksOf } from "../timeline/ticks.js";
import { DAY, range, result, what, when } from "../wording.js";
import { quote } from "./quote.js";

/** @import { Mark, PageData, Row, Sentence } from "../types" */
/** @import { Page } from "./view.js" */

const [LISTED, CHART_HEIGHT, GUTTER] = [30, 130, 44];

/**
 * @param {Page} page
 * @param {PageData} data
 */
export function detailsPanel(page, data) {
  const element = el("div", { class: "panel details", tabindex: 0, role: "group", "aria-label": "Details" });
  const grounds = el("div", { "aria-live": "polite" });

  page.watch(["panel", "series", "mark", "settled", "record", "pins", "zero"], () => {
    const { panel, series, record, times, mark } = page.now;
    const row = series === times?.id ? times : record.rows.get(series ?? "");
    if (panel !== "details") return;
    if (!row) return refill(element, ...nothingChosen(page));
    const marks = row.marks.filter((each) => isWithin(each, page.now.settled)).reverse();
    refill(
      element,
      el("h3", {}, row.name),
      actions(page, row),
      row.isPlotted && chart(page, row, element.clientWidth || 380),
      mark && el("p", {}, el("b", {}, what(mark)), " ", range(mark)),
      mark && grounds,
      marks.length > 0 && listing(page, marks),
      hint(`${marks.length.toLocaleString("en")} of ${row.marks.length.toLocaleString("en")} are in the window.`),
    );
  });

  const fetch = latest(
    async () => {
      const { mark, panel } = page.now;
      const body = mark?.row.version && {
        origin: data.axis.origin,
        row: mark.row.id,
        version: mark.row.version,
        mark: mark.index,
      };
      return body && panel === "details" ? ask("mark", body) : { facts: {}, quotes: [] };
    },
    (/** @type {{ facts: Record<string, string>, quotes: Sentence[] }} */ found) =>
      refill(grounds, facts(found.facts), ...found.quotes.map((sentence) => quote(page, sentence))),
    (error) => refill(grounds, notice(error.message)),
  );
  page.watch(["mark", "panel"], () => {
    refill(grounds);
    requestAnimationFrame(() => setTimeout(fetch)); // what is known already is painted first
  });
  return element;
}

/** @param {Page} page */
function nothingChosen(page) {
  const stays = page.now.record.windows.flatMap(([name, from, to]) => {
    const [began, reason] = name.split(/: (.*)/);
    const fit = () => page.set({ window: [from, to] });
    return reason ? [[el("button", { name, class: "link", click: fit }, began), reason]] : [];
  });
  return [
    el("h3", {}, "Click a mark or a row's name"),
    hint("Use the wheel to zoom, and drag to pan. Click a stay to fit it."),
    stays.length > 0 && table(["Admitted", "For"], stays),
  ];
}

/**
 * @param {Page} page
 * @param {Row} row
 */
function actions(page, row) {
  const { mark, pins, isDated } = page.now;
  const pin = { name: "pin", "aria-pressed": pins.has(row.id), click: () => page.set({ pins: toggled(pins, row.id) }) };
  const count = () => mark && page.set({ zero: Math.floor(mark.start / DAY) * DAY });
  return el(
    "div",
    { class: "controls" },
    el("button", pin, "Pin"),
    el("button", { name: "fit", click: () => page.fit(mark ? [mark] : row.marks) }, "Zoom to it"),
    mark && isDated && el("button", { name: "count", click: count }, "Count days from here"),
  );
}

/**
 * @param {Page} page
 * @param {Row} row
 * @param {number} width
 */
function chart(page, row, width) {
  const { settled, gaps, zero } = page.now;
  const drawing = new Drawing(new Scale(settled, width - GUTTER - 24, gaps), CHART_HEIGHT);
  for (const { x, label } of ticksOf(drawing.scale, zero)) {
    drawing.path("grid", `M${x} 0v${CHART_HEIGHT}`);
    drawing.text("counted", x, CHART_HEIGHT + 9, label);
  }
  drawValues(drawing, row, true);
  const attributes = {
    class: "marks results values",
    height: CHART_HEIGHT + 20,
    role: "img",
    "aria-label": `${row.name} over time`,
  };
  return svg("svg", attributes, svg("g", { transform: `translate(${GUTTER})` }, ...drawing.elements));
}

/**
 * Those nearest to the chosen one, the latest first.
 * @param {Page} page
 * @param {Mark[]} marks
 */
function listing(page, marks) {
  const { mark: chosen } = page.now;
  const first = Math.max(0, (chosen ? marks.indexOf(chosen) : 0) - 3);
  const rows = marks.slice(first, first + LISTED).map((mark) => {
    const attributes = {
      name: `mark ${mark.index}`,
      class: "link",
      "aria-current": mark === chosen,
      click: () => page.choose(mark),
    };
    return [el("button", attributes, when(mark, page.now)), mark.look.label || result(mark)];
  });
  return table(["When", "What"], rows);
}
