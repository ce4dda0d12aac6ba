// Draws one row. Marks that would hide each other become a count, and marks of one kind share one path.

import { svg } from "../dom.js";
import { number, sideOf } from "../wording.js";
import { BARS, barPath, GLYPHS, glyphOf } from "./glyphs.js";
import { isWithin } from "./record.js";

/** @import { Mark, Row } from "../types" */
/** @import { Scale } from "./scale.js" */
/** @typedef {{ left: number, right: number, y: number, marks: Mark[] }} Target What a pointer can hit. */

const [TOUCHING, COUNT_WIDTH, NARROWEST_BAR, LETTER_WIDTH, OUT_OF_SIGHT] = [5, 24, 4, 5.4, 20]; // pixels

export class Drawing {
  /** @type {Target[]} */
  targets = [];
  /** @type {Map<string, string>} By class. */
  #paths = new Map();
  /** @type {SVGElement[]} */
  #texts = [];

  /**
   * @param {Scale} scale
   * @param {number} height
   */
  constructor(scale, height) {
    this.scale = scale;
    this.height = height;
  }

  get elements() {
    return [...[...this.#paths].map(([name, d]) => svg("path", { class: name, d })), ...this.#texts];
  }

  /** The classes of what was drawn, for the legend. */
  get kinds() {
    return [...this.#paths.keys()].map((name) => name.split(" ")[0]);
  }

  /**
   * @param {string} name
   * @param {string} path
   */
  path(name, path) {
    this.#paths.set(name, (this.#paths.get(name) ?? "") + path);
  }

  /**
   * @param {string} name
   * @param {number} x
   * @param {number} y
   * @param {string} words
   */
  text(name, x, y, words) {
    this.#texts.push(svg("text", { class: name, x, y }, words));
  }

  /**
   * @param {Mark} mark
   * @param {number} x
   * @param {number} y
   */
  glyph(mark, x, y) {
    const glyph = glyphOf(mark);
    this.path(
      `${glyph} glyph ${mark.look.basis === "read" ? "hollow" : ""}`,
      `M${x.toFixed(1)} ${y}${GLYPHS[glyph][1]}`,
    );
    this.targets.push({ left: x, right: x, y, marks: [mark] });
  }

  /** @param {number} x A point wins over the bar that it stands on. */
  targetAt(x) {
    const distance = (/** @type {Target} */ { left, right }) =>
      Math.max(left - x, x - right, 0) + Math.min((right - left) / 5, 5);
    const near = this.targets.filter((target) => distance(target) < 9);
    return near.sort((first, second) => distance(first) - distance(second))[0];
  }
}

/**
 * @param {Drawing} drawing
 * @param {Mark[]} marks
 */
export function drawMarks(drawing, marks) {
  const { scale } = drawing;
  /** @type {[x: number, mark: Mark][]} */
  const points = [];
  for (const [at, mark] of marks.entries()) {
    const [left, right] = [scale.x(mark.start), scale.x(mark.end)];
    if (!(mark.look.shape in BARS) || right - left < NARROWEST_BAR) {
      points.push([mark.look.shape === "point" ? (left + right) / 2 : left, mark]);
    } else if (isWithin(mark, scale.window)) {
      let next = at + 1;
      while (marks[next] && marks[next].end < scale.window[0]) next++;
      drawBar(drawing, mark, Math.max(left, -2), right, scale.x(marks[next]?.start ?? Infinity));
    }
  }
  points.sort(([first], [second]) => first - second);
  for (let at = 0, next = 1; at < points.length; at = next++) {
    const [x, mark] = points[at];
    if (points[next]?.[0] - x < TOUCHING) while (points[next]?.[0] - x < COUNT_WIDTH) next++;
    if (x < -COUNT_WIDTH || x > scale.width + TOUCHING) continue;
    if (next - at === 1) drawing.glyph(mark, x, drawing.height / 2);
    else drawCount(drawing, points.slice(at, next));
  }
  if (marks.length && !drawing.targets.length) pointTheWay(drawing, marks);
}

/**
 * @param {Drawing} drawing
 * @param {Mark} mark
 * @param {number} left
 * @param {number} end
 * @param {number} next Where the next mark starts. A caption is written only if it ends before that.
 */
function drawBar(drawing, mark, left, end, next) {
  const [{ shape, basis, caption }, y] = [mark.look, drawing.height / 2];
  const right = Math.min(end, drawing.scale.width + (shape === "open" ? -1 : OUT_OF_SIGHT));
  drawing.path(`${shape} span ${basis === "read" ? "hollow" : ""}`, barPath(shape, left, right, y));
  drawing.targets.push({ left, right, y, marks: [mark] });
  const captionEnd = left + 8 + (caption?.length ?? 0) * LETTER_WIDTH;
  if (caption && captionEnd < Math.min(right, next)) drawing.text("caption", left + 7, y, caption);
}

/**
 * @param {Drawing} drawing
 * @param {[x: number, mark: Mark][]} crowd
 */
function drawCount(drawing, crowd) {
  const words = crowd.length < 1000 ? String(crowd.length) : `${Math.round(crowd.length / 1000)}k`;
  const [x, y, half] = [(crowd[0][0] + crowd[crowd.length - 1][0]) / 2, drawing.height / 2, 2.5 * (words.length - 1)];
  drawing.path("count", `M${x - half} ${y - 6}h${2 * half}a6 6 0 0 1 0 12h${-2 * half}a6 6 0 0 1 0 -12z`);
  drawing.text("counted", x, y, words);
  drawing.targets.push({ left: x - half - 3, right: x + half + 3, y, marks: crowd.map(([, mark]) => mark) });
}

/**
 * A row whose marks all lie outside the window says on which side they are.
 * @param {Drawing} drawing
 * @param {Mark[]} marks
 */
function pointTheWay(drawing, marks) {
  const [{ window, width }, y] = [drawing.scale, drawing.height / 2];
  const earlier = marks.findLast((mark) => mark.end < window[0]);
  drawing.text(earlier ? "way" : "way later", earlier ? 4 : width - 4, y, earlier ? "◂ earlier" : "later ▸");
  drawing.targets.push({
    left: earlier ? 0 : width - 50,
    right: earlier ? 50 : width,
    y,
    marks: [earlier ?? marks[0]],
  });
}

/**
 * Values as a line over their reference range. Where they crowd, each pixel keeps its lowest and highest.
 * @param {Drawing} drawing
 * @param {Row} row
 * @param {boolean} withLevels Whether to write the ends of the scale and of the range.
 */
export function drawValues(drawing, row, withLevels = false) {
  const { scale, height } = drawing;
  const inSight = row.marks.filter((mark) => isWithin(mark, scale.window));
  const isPlotted = (/** @type {Mark} */ mark) => mark.value !== null && mark.look.shape === "point";
  const plotted = inSight.filter(isPlotted);
  if (plotted.length < inSight.length || !plotted.length)
    drawMarks(
      drawing,
      row.marks.filter((mark) => !isPlotted(mark) || !inSight.length),
    );
  if (!plotted.length) return;
  const { low, high } = plotted[plotted.length - 1].look;
  let [least, most] = [Math.min(low ?? Infinity, high ?? Infinity), Math.max(low ?? -Infinity, high ?? -Infinity)];
  for (const { value } of plotted) [least, most] = [Math.min(least, value ?? 0), Math.max(most, value ?? 0)];
  const margin = withLevels ? 9 : 4.5;
  const y = (/** @type {number} */ value) =>
    most === least ? height / 2 : +(margin + ((most - value) / (most - least)) * (height - 2 * margin)).toFixed(1);
  if (low != null || high != null) drawing.path("range", `M0 ${y(high ?? most)}H${scale.width}V${y(low ?? least)}H0z`);
  const isSparse = plotted.length < scale.width / 6;
  const shown = isSparse ? plotted : extremes(plotted, scale);
  const xOf = (/** @type {Mark} */ mark) => scale.x((mark.start + mark.end) / 2);
  drawing.path("line", `M${shown.map((mark) => `${xOf(mark).toFixed(1)} ${y(mark.value ?? 0)}`).join("L")}`);
  /** @type {Record<string, number>} */
  const lastDrawn = {};
  for (const mark of shown) {
    const [x, side] = [xOf(mark), sideOf(mark)];
    if ((isSparse || side) && !(x - lastDrawn[side] < TOUCHING)) {
      drawing.glyph(mark, x, y(mark.value ?? 0));
      lastDrawn[side] = x;
    } else drawing.targets.push({ left: x, right: x, y: y(mark.value ?? 0), marks: [mark] });
  }
  if (isSparse && !withLevels) writeValues(drawing, shown, xOf, y);
  let lastLevel = -Infinity;
  for (const level of withLevels ? [most, high, low, least] : []) {
    if (level == null || y(level) - lastLevel < 12) continue;
    lastLevel = y(level);
    drawing.text("level", -4, lastLevel, number(level));
  }
}

/**
 * Beside their marks, if all have room. Otherwise only the last is written.
 * @param {Drawing} drawing
 * @param {Mark[]} marks
 * @param {(mark: Mark) => number} xOf
 * @param {(value: number) => number} y
 */
function writeValues(drawing, marks, xOf, y) {
  const hasRoom = (/** @type {Mark} */ mark, /** @type {Mark | undefined} */ next) =>
    xOf(mark) + 12 + number(mark.value ?? 0).length * LETTER_WIDTH < (next ? xOf(next) : drawing.scale.width);
  const roomy = marks.filter((mark, at) => hasRoom(mark, marks[at + 1]));
  const allHaveRoom = marks.slice(0, -1).every((mark, at) => mark === roomy[at]);
  for (const mark of allHaveRoom ? roomy : roomy.filter((each) => each === marks.at(-1))) {
    const level = y(mark.value ?? 0);
    // Off the line, which would strike out a decimal point.
    drawing.text("value", xOf(mark) + 6, level + (level < drawing.height / 2 ? 7 : -7), number(mark.value ?? 0));
  }
}

/**
 * @param {Mark[]} marks
 * @param {Scale} scale
 */
function extremes(marks, scale) {
  /** @type {Map<number, [Mark, Mark]>} */
  const columns = new Map();
  for (const mark of marks) {
    const [column, value] = [Math.round(scale.x(mark.start) / 2), mark.value ?? 0];
    const ends = columns.get(column);
    if (!ends) columns.set(column, [mark, mark]);
    else if (value < (ends[0].value ?? 0)) ends[0] = mark;
    else if (value > (ends[1].value ?? 0)) ends[1] = mark;
  }
  return [...new Set([...columns.values()].flat())].sort((first, second) => first.index - second.index);
}

/**
 * How much happened when, for rows that are not shown one by one.
 * @param {Drawing} drawing
 * @param {Iterable<Row>} rows
 */
export function drawDensity(drawing, rows) {
  const [{ scale, height }, step] = [drawing, 4];
  const counts = new Uint32Array(Math.ceil(Math.max(scale.width, 0) / step));
  for (const row of rows) for (const mark of row.marks) counts[Math.floor(scale.x(mark.start) / step)]++;
  const tallest = Math.log(2 + Math.max(...counts));
  counts.forEach((count, at) => {
    const tall = Math.max(2, ((height - 4) * Math.log(1 + count)) / tallest);
    if (count) drawing.path("density", `M${at * step} ${height - 1}h${step - 1}v${-tall.toFixed(1)}h${1 - step}z`);
  });
}
