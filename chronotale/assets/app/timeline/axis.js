// The axis, and what runs down from it behind the rows: grid lines, folded gaps, and the end of the record.

import { svg } from "../dom.js";
import { ticksOf } from "./ticks.js";

/** @param {import("../patient/view.js").Page} page */
export function axis(page) {
  const element = svg("svg", { class: "axis", "aria-hidden": true });
  page.watch(["scale", "zero", "since", "point", "panel"], () => {
    const { scale, zero, since, record, point, panel } = page.now;
    /** @type {(name: string, x: number) => SVGElement} */
    const line = (name, x) => svg("line", { class: name, x1: x, x2: x, y1: 18, y2: "100%" });
    /** @type {(name: string, from: number, to: number) => SVGElement} */
    const wash = (name, from, to) => {
      const [left, right] = [from, to].map((time) => Math.min(Math.max(scale.x(time), 0), scale.width));
      return svg("rect", { class: name, x: left, width: Math.max(right - left, 0), y: 18, height: "100%" });
    };
    element.replaceChildren(
      ...scale.gaps.map((gap) => wash("gap", gap.from, gap.to)),
      ...(since === null ? [] : [wash("since", since, Infinity)]),
      ...(record.now === null ? [] : [wash("future", record.now, Infinity)]),
      ...ticksOf(scale, zero).flatMap(({ x, label, isMajor }) => [
        line("grid", x),
        svg(
          "text",
          {
            class: isMajor ? "major" : "",
            x: Math.min(Math.max(x, 3.2 * label.length), scale.width - 3.2 * label.length),
            y: 9,
          },
          label,
        ),
      ]),
      ...(zero === null ? [] : [line("zero", scale.x(zero))]),
      ...(panel === "risk" && point !== null ? [line("explained", scale.x(point))] : []),
    );
  });
  return element;
}
