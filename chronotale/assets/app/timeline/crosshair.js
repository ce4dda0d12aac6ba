// What follows the pointer: a line that reads every result at one moment, and a tip on the mark under it.

import { el, refill } from "../dom.js";
import { DAY, moment, range, result, what, when } from "../wording.js";

/** @import { Mark } from "../types" */
/** @import { Page } from "../patient/view.js" */
/** @import { Lanes } from "./lanes.js" */

const NAMED_IN_A_CROWD = 5;
const BASES = { coded: "coded", read: "read from a note", confirmed: "confirmed by a person" };

/**
 * @param {HTMLElement} plot
 * @param {Lanes} lanes
 * @param {Page} page
 * @param {(event: MouseEvent) => number} xOf
 */
export function crosshair(plot, lanes, page, xOf) {
  const [line, tip] = [el("div", { class: "crosshair", hidden: true }), el("div", { class: "tip", hidden: true })];

  function hide() {
    line.hidden = tip.hidden = true;
    page.set({ hovered: null, pointed: null });
  }

  /** @param {number} time */
  function readings(time) {
    const { scale } = page.now;
    const [top, { scrollTop, clientHeight }] = [lanes.element.offsetTop, lanes.element];
    return lanes.lines.flatMap(({ row, top: rowTop, height }) => {
      const y = rowTop + height / 2 - scrollTop;
      const near = time + 4 / scale.pixelsASecond;
      const last = row?.isPlotted && row.marks.findLast((mark) => mark.start <= near && mark.value !== null);
      if (!last || y < 0 || y > clientHeight) return [];
      const age = scale.x(time) - scale.x(last.start) > 30 ? ` (${ago(time - last.start)} before)` : "";
      return [el("span", { class: "reading", style: `top: ${top + y}px` }, result(last) + age)];
    });
  }

  plot.addEventListener("pointerleave", hide);
  page.watch(["scale"], hide);
  plot.addEventListener("pointermove", (event) => {
    const [x, { scale }] = [xOf(event), page.now];
    if (event.buttons || x < 0 || x > scale.width) return hide();
    const time = scale.time(x);
    const marks = lanes.lineOf(event.target)?.drawing?.targetAt(x)?.marks;
    const isLate = x > scale.width - 230;
    line.hidden = false;
    line.style.translate = `${x}px`;
    line.classList.toggle("late", isLate);
    refill(line, el("b", {}, moment(time, page.now, scale.pixelsASecond * DAY > 60)), ...readings(time));
    plot.classList.toggle("on-a-mark", Boolean(marks));
    page.set({ hovered: marks?.length === 1 ? marks[0] : null, pointed: time });
    tip.hidden = !marks;
    if (!marks) return;
    const { top, height } = plot.getBoundingClientRect();
    const y = event.clientY - top;
    refill(tip, ...tipLines(marks, page).map((words, at) => words && el(at ? "div" : "b", {}, words)));
    tip.style.translate = `calc(${x}px ${isLate ? "- 100% - 12px" : "+ 12px"}) calc(${y}px ${y > height - 130 ? "- 100% - 12px" : "+ 16px"})`;
  });
  return [line, tip];
}

/**
 * @param {Mark[]} marks
 * @param {Page} page
 */
function tipLines(marks, page) {
  const [mark] = marks;
  if (marks.length === 1) return [what(mark), when(mark, page.now), range(mark), BASES[mark.look.basis]];
  const named = marks.slice(0, NAMED_IN_A_CROWD).map((each) => `${when(each, page.now)}: ${what(each)}`);
  return [`${marks.length.toLocaleString("en")} here`, ...named, marks.length > named.length ? "…" : ""];
}

/** @param {number} seconds */
function ago(seconds) {
  const days = seconds / DAY;
  if (days > 730) return `${Math.round(days / 365)} y`;
  return days >= 2
    ? `${Math.round(days)} d`
    : days > 0.05
      ? `${Math.round(24 * days)} h`
      : `${Math.round(seconds / 60)} min`;
}
