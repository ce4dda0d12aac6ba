// The lanes and their rows: a name on the left, and its marks on the right.

import { el, refill, svg } from "../dom.js";
import { toggled } from "../state.js";
import { isNew, lanesOf } from "./choosing.js";
import { Drawing, drawDensity, drawMarks, drawValues } from "./drawing.js";

/** @import { Mark, Row } from "../types" */
/** @import { Page } from "../patient/view.js" */
/** @import { Lane } from "./choosing.js" */
/** @typedef {{ element: HTMLElement, canvas: SVGElement, key: string, height: number }} Strip One `key` is one look. */
/** @typedef {Strip & { top: number, row?: Row, lane?: Lane, drawing?: Drawing }} Line */

const [ROW, PLOTTED, HEADING] = [19, 30, 21]; // pixels

export class Lanes {
  /** @type {Line[]} */
  lines = [];
  element = el("div", { class: "lanes", scroll: () => this.draw() });
  #arcs = svg("svg", { class: "arcs", "aria-hidden": true });

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
  }

  choose() {
    const kept = new Map(this.lines.map((line) => [line.key, line]));
    let top = 0;
    this.lines = lanesOf(this.page.now)
      .flatMap((lane) => [this.#heading(lane), ...lane.rows.map((row) => this.#row(row))])
      .map((line) => {
        const { element, canvas } = kept.get(line.key) ?? line;
        top += line.height;
        return { ...line, element, canvas, top: top - line.height };
      });
    const none = !this.lines.length && el("p", { class: "quiet empty" }, "No row matches here.");
    refill(this.element, ...this.lines.map((line) => line.element), none, this.#arcs);
    this.draw();
  }

  /** Marks every drawing as out of date. */
  forget() {
    for (const line of this.lines) line.drawing = undefined;
  }

  /** Draws the rows in sight that have no drawing. */
  draw() {
    const { scrollTop, clientHeight } = this.element;
    for (const line of this.lines) {
      if (line.drawing || line.top + line.height < scrollTop - 60 || line.top > scrollTop + clientHeight + 60) continue;
      const drawing = new Drawing(this.page.now.scale, line.height);
      line.drawing = drawing;
      if (!line.row) drawDensity(drawing, line.lane?.rest ?? []);
      else this.#drawRow(drawing, line.row);
      const { elements } = drawing;
      const old = line.canvas.children;
      const isSame = elements.length === old.length && elements.every((each, at) => each.isEqualNode(old[at]));
      if (!isSame) line.canvas.replaceChildren(...elements);
    }
    this.#drawArcs();
  }

  /** @param {string | null} id */
  reveal(id) {
    const line = this.lines.find(({ row }) => row?.id === id);
    const { scrollTop, clientHeight } = this.element;
    if (line && (line.top < scrollTop || line.top + line.height > scrollTop + clientHeight)) {
      this.element.scrollTop = line.top - clientHeight / 2;
    }
  }

  /** @param {EventTarget | null} target */
  lineOf(target) {
    return this.lines.find(({ element }) => target instanceof Node && element.contains(target));
  }

  /**
   * @param {Drawing} drawing
   * @param {Row} row
   */
  #drawRow(drawing, row) {
    const { mark, lit, explanation, panel } = this.page.now;
    for (const [id, time, share] of panel === "risk" && explanation ? explanation.halos : []) {
      if (id === row.id) drawing.path("halo", circle(drawing.scale.x(time), drawing.height / 2, 5 + 16 * share ** 0.5));
    }
    if (row.isPlotted) drawValues(drawing, row);
    else drawMarks(drawing, row.marks);
    for (const [id, time] of panel === "risk" && explanation ? explanation.changes : []) {
      if (id === row.id) drawing.path("tried", circle(drawing.scale.x(time), drawing.height / 2, 6));
    }
    const ringed = [mark, ...lit].filter((/** @type {Mark | null} */ each) => each?.row.lane === row.lane);
    for (const { left, right, y, marks } of ringed.length ? drawing.targets : []) {
      if (!marks.some((each) => ringed.includes(each))) continue;
      drawing.path("ring", `M${left} ${y - 8}H${right}a8 8 0 0 1 0 16H${left}a8 8 0 0 1 0 -16z`);
    }
  }

  #drawArcs() {
    const { explanation, panel, scale } = this.page.now;
    const middle = (/** @type {string} */ id) => {
      const line = this.lines.find(({ row }) => row?.id === id);
      return line && line.top + line.height / 2;
    };
    const arcs = (panel === "risk" && explanation ? explanation.arcs : []).flatMap(([id, time, otherId, otherTime]) => {
      const [x, y, otherX, otherY] = [scale.x(time), middle(id), scale.x(otherTime), middle(otherId)];
      if (!y || !otherY) return [];
      // Within a row it is a loop, which shows even where the two marks touch.
      const bow =
        y === otherY
          ? `C${x - 18} ${y - 18} ${otherX + 18} ${y - 18}`
          : `Q${Math.max(x, otherX) + 28} ${(y + otherY) / 2}`;
      return [svg("path", { class: "arc", d: `M${x} ${y}${bow} ${otherX} ${otherY}` })];
    });
    this.#arcs.replaceChildren(...arcs);
  }

  /** @param {Lane} lane */
  #heading(lane) {
    const { page } = this;
    const { folded, unfolded, filter } = page.now;
    const isFolded = folded.has(lane.id);
    const fold = () => page.set({ folded: toggled(page.now.folded, lane.id) });
    const more = () => page.set({ unfolded: toggled(page.now.unfolded, lane.id) });
    const words = unfolded.has(lane.id) ? "fewer" : lane.rest.length && `${lane.rest.length.toLocaleString("en")} more`;
    const buttons = [
      el("button", { name: lane.id, class: "title", "aria-expanded": !isFolded, click: fold }, lane.title),
      words && !isFolded && !filter
        ? el("button", { name: `more ${lane.id}`, class: "more", click: more }, words)
        : null,
    ];
    return { ...strip(`heading ${lane.id}`, HEADING, buttons), lane };
  }

  /** @param {Row} row */
  #row(row) {
    const { page } = this;
    const { pins, series, record } = page.now;
    const pin = () => page.set({ pins: toggled(page.now.pins, row.id) });
    const open = () => page.set({ series: row.id, mark: null, panel: "details" });
    const pinning = { name: `pin ${row.id}`, class: "pin", "aria-label": `Pin ${row.name}`, tabindex: -1, click: pin };
    const buttons = [
      record.rows.has(row.id) && el("button", { ...pinning, "aria-pressed": pins.has(row.id) }),
      el(
        "button",
        { name: row.id, class: "name", title: row.name, "aria-current": row.id === series, click: open },
        isNew(row, page.now) && el("b", { class: "new" }, "New "),
        row.label,
        row.unit && el("span", { class: "unit" }, ` ${row.unit}`),
      ),
    ];
    return {
      ...strip(`row ${row.lane} ${row.isPlotted ? "plotted" : ""}`, row.isPlotted ? PLOTTED : ROW, buttons),
      row,
    };
  }
}

/**
 * @param {string} name
 * @param {number} height
 * @param {import("../dom.js").Child[]} buttons
 */
function strip(name, height, buttons) {
  const canvas = svg("svg", { class: "marks", "aria-hidden": true });
  const element = el(
    "div",
    { class: `strip ${name}`, style: `height: ${height}px` },
    el("div", { class: "names" }, ...buttons),
    canvas,
  );
  return { element, canvas, key: element.outerHTML, height };
}

/** @type {(x: number, y: number, radius: number) => string} */
const circle = (x, y, radius) =>
  `M${x - radius} ${y}a${radius} ${radius} 0 1 0 ${2 * radius} 0a${radius} ${radius} 0 1 0 ${-2 * radius} 0`;
