// The whole record in a strip. Drag across it to choose a window, or drag the window along it.

import { el, svg } from "../dom.js";
import { day } from "../wording.js";
import { Drawing, drawDensity } from "./drawing.js";
import { Scale } from "./scale.js";

const HEIGHT = 22;

/** @param {import("../patient/view.js").Page} page */
export function overview(page) {
  const [density, brush] = [svg("g"), svg("rect", { class: "brush", y: 1, height: HEIGHT - 2, rx: 3 })];
  const canvas = svg("svg", { class: "marks", "aria-hidden": true }, density, brush);
  const words = el("div", { class: "names quiet" });
  let whole = page.now.scale;

  page.watch(["record", "width", "gaps"], () => {
    const { record, width, gaps } = page.now;
    whole = new Scale(record.extent, width, gaps);
    const drawing = new Drawing(whole, HEIGHT);
    drawDensity(drawing, record.rows.values());
    density.replaceChildren(...drawing.elements);
  });
  page.watch(["scale"], () => {
    const { window, isDated } = page.now;
    const [left, right] = window.map((time) => Math.min(Math.max(whole.x(time), 1), whole.width - 1));
    brush.setAttribute("x", String(Math.min(left, whole.width - 4)));
    brush.setAttribute("width", String(Math.max(right - left, 3)));
    words.textContent = isDated ? [...new Set(window.map(day))].join(" to ") : "";
  });

  canvas.onpointerdown = (down) => {
    const xOf = (/** @type {PointerEvent} */ event) => event.clientX - canvas.getBoundingClientRect().left;
    const [start, [left, right]] = [xOf(down), page.now.window.map((time) => whole.x(time))];
    const isHeld = down.target === brush && right - left < 0.5 * whole.width;
    /** @type {(from: number, to: number) => void} */
    const show = (from, to) => page.set({ window: [whole.time(from), whole.time(to)] });
    let hasMoved = false;
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (event) => {
      const x = Math.min(Math.max(xOf(event), 0), whole.width);
      if (Math.abs(x - start) < 3) return;
      hasMoved = true;
      if (isHeld) show(left + x - start, right + x - start);
      else show(Math.min(start, x), Math.max(start, x));
    };
    canvas.onlostpointercapture = () => {
      canvas.onpointermove = null;
      if (!hasMoved) show(start - (right - left) / 2, start + (right - left) / 2);
    };
  };
  return el("div", { class: "strip overview", style: `height: ${HEIGHT}px` }, words, canvas);
}
