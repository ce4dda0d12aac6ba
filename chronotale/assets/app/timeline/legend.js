// Says what each shape on the screen means.

import { el, refill, svg } from "../dom.js";
import { BARS, barPath, GLYPHS } from "./glyphs.js";

/** @type {Record<string, [meaning: string, name: string, path: string]>} */
const SAMPLES = {
  ...Object.fromEntries(
    Object.entries(GLYPHS).map(([kind, [meaning, path]]) => [
      kind,
      [meaning, `${kind} glyph ${["read", "by", "from"].includes(kind) ? "hollow" : ""}`, `M9 10${path}`],
    ]),
  ),
  ...Object.fromEntries(
    Object.entries(BARS).map(([kind, meaning]) => [kind, [meaning, `${kind} span`, barPath(kind, 1, 18, 10)]]),
  ),
  count: ["Several", "count", "M7 4h6a6 6 0 0 1 0 12h-6a6 6 0 0 1 0 -12z"],
  range: ["Normal range", "range", "M0 5h20v10h-20z"],
  arc: ["Counted together", "arc", "M2 15Q10 0 18 15"],
  halo: ["The model's attention", "halo", "M3 10a7 7 0 1 0 14 0a7 7 0 1 0 -14 0"],
  tried: ["Your change", "tried", "M4 10a6 6 0 1 0 12 0a6 6 0 1 0 -12 0"],
};

/**
 * @param {HTMLElement} element
 * @param {import("./lanes.js").Lanes} lanes
 */
export function fillLegend(element, lanes) {
  const drawn = new Set([
    "coded",
    "read",
    lanes.element.querySelector(".arc") && "arc",
    ...lanes.lines.flatMap((line) => line.drawing?.kinds ?? []),
  ]);
  const shown = Object.entries(SAMPLES).filter(([kind]) => drawn.has(kind));
  refill(
    element,
    ...shown.map(([, [meaning, name, d]]) =>
      el("li", {}, svg("svg", { class: "marks", "aria-hidden": true }, svg("path", { class: name, d })), meaning),
    ),
  );
}
