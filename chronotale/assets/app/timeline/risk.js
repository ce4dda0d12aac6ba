// The risk curve, on the timeline's axis. It never stands without its horizon, its cohort and its model's score.

import { el, notice, refill, select, svg } from "../dom.js";
import { day, percent } from "../wording.js";
import { Drawing } from "./drawing.js";

/** @import { Risk } from "../types" */
/** @import { Page } from "../patient/view.js" */

const [USUAL, EXPLAINED] = [104, 200]; // pixels
const LEVELS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.25];

/**
 * The point of a curve that stands at a time, or its last.
 * @param {Risk} risk
 * @param {number | null} time
 */
export const pointAt = (risk, time) =>
  Math.max(
    0,
    risk.times.findLastIndex((each) => each <= (time ?? Infinity)),
  );

/**
 * @param {Page} page
 * @param {Risk[]} risks
 */
export function riskLane(page, risks) {
  const [statement, figure] = [el("div", { class: "statement" }), el("div", { class: "names" })];
  const canvas = svg("svg", { class: "marks", "aria-hidden": true });
  const strip = el("div", { class: "strip risk" }, figure, canvas);

  page.watch(["risk"], () => {
    const { risk } = page.now;
    if (!risk) return;
    const change = (/** @type {{ target: HTMLSelectElement }} */ { target }) =>
      page.set({ risk: risks.find(({ key }) => key === target.value), point: null, explanation: null });
    const model = el("a", { href: risk.modelLink }, risk.model);
    refill(
      statement,
      select(
        { name: "risk", "aria-label": "Risk", change },
        risks.map(({ key, title }) => [key, title]),
        risk.key,
      ),
      el("p", { class: "quiet" }, risk.isSynthetic ? "Synthetic model " : "Model ", model, risk.grounds),
      risk.ending && el("p", { class: "ending" }, risk.ending),
      risk.warnings.length > 0 && notice(risk.warnings.join(" ")),
    );
  });
  page.watch(["risk", "point", "pointed", "panel", "explanation"], () => {
    const { risk, point, pointed, panel, explanation } = page.now;
    if (!risk?.times.length) return refill(figure);
    const at = pointAt(risk, pointed !== null && pointed >= risk.times[0] ? pointed : point);
    const peers = risk.peers.length > 0 && `┈ ${percent(risk.peers[at])} at the same age and sex`;
    const changed = panel === "risk" ? explanation?.whatIf[at] : undefined;
    refill(
      figure,
      el("b", {}, percent(risk.risks[at])),
      el("span", {}, `on ${day(risk.times[at])}`),
      el("span", { class: "quiet" }, peers),
      changed !== undefined && el("span", { class: "changed" }, `╌ ${percent(changed)} with your changes`),
    );
  });
  page.watch(["risk", "scale", "panel", "point", "explanation"], () => {
    const { risk, scale, panel, point, explanation } = page.now;
    const height = !risk?.times.length ? 0 : panel === "risk" ? EXPLAINED : USUAL;
    strip.style.height = `${height}px`;
    if (!risk || !height) return canvas.replaceChildren();
    const drawing = new Drawing(scale, height);
    drawCurves(drawing, risk, panel === "risk" && explanation ? explanation.whatIf : [], pointAt(risk, point));
    canvas.replaceChildren(...drawing.elements);
  });
  return el("div", { class: "risk-lane" }, statement, strip);
}

/**
 * @param {Drawing} drawing
 * @param {Risk} risk
 * @param {number[]} whatIf
 * @param {number} at
 */
function drawCurves(drawing, { times, risks, peers }, whatIf, at) {
  const { scale, height } = drawing;
  const top = 1.12 * Math.max(0.04, ...risks, ...peers, ...whatIf);
  const y = (/** @type {number} */ risk) => (height - 4) * (1 - risk / top) + 2;
  const step = LEVELS.find((level) => (level / top) * height > 24) ?? 0.5;
  for (let level = step; level < top; level += step) {
    drawing.path("grid", `M32 ${y(level)}H${scale.width}`);
    drawing.text("way", 3, Math.max(y(level), 6), `${Math.round(100 * level)}%`);
  }
  const line = (/** @type {number[]} */ values) =>
    `M${values.map((risk, n) => `${scale.x(times[n])} ${y(risk)}`).join("L")}`;
  drawing.path("under", `${line(risks)}V${y(0)}H${scale.x(times[0])}z`);
  if (peers.length) drawing.path("peers", line(peers));
  if (whatIf.length) drawing.path("what-if", line(whatIf));
  drawing.path("curve", line(risks));
  // The model was asked only at these times, and the line between them is no prediction.
  drawing.path("asked", risks.map((risk, n) => `M${scale.x(times[n])} ${y(risk)}h0`).join(""));
  drawing.path("chosen", `M${scale.x(times[at])} ${y(risks[at])}h0`);
}
