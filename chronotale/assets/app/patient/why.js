// What raised and lowered a risk, and what it would be if the record were different.

import { ask, latest } from "../channel.js";
import { el, hint, notice, refill, table } from "../dom.js";
import { pointAt } from "../timeline/risk.js";
import { day, percent } from "../wording.js";
import { WhatIf } from "./what_if.js";

/** @import { Explanation } from "../types" */

const BAR_PIXELS = 56;

/** @param {import("./view.js").Page} page */
export function whyPanel(page) {
  const [title, reasons] = [el("h3"), el("div", { class: "why-list", tabindex: 0, "aria-live": "polite" })];
  const whatIf = new WhatIf(() => explain());
  const explain = latest(
    () => {
      const { risk, point } = page.now;
      return ask("explain", { risk: risk?.key, point: risk && pointAt(risk, point), edits: whatIf.edits });
    },
    (/** @type {Explanation} */ explanation) => {
      const { risk, point } = page.now;
      page.set({ explanation });
      refill(reasons, ...reasonsOf(explanation));
      if (risk) whatIf.show(explanation, risk.times[pointAt(risk, point)], explanation.whatIf[pointAt(risk, point)]);
    },
    (error) => refill(reasons, notice(error.message)),
  );
  let asked = "";
  page.watch(["panel", "risk", "point"], () => {
    const { panel, risk, point } = page.now;
    if (panel !== "risk" || !risk?.canExplain) return;
    const at = pointAt(risk, point);
    if (asked !== `${risk.model} ${risk.times[at]}`) whatIf.clear();
    asked = `${risk.model} ${risk.times[at]}`;
    title.textContent = `${percent(risk.risks[at])} on ${day(risk.times[at])}`;
    refill(reasons, hint("Asking the model…"));
    page.reveal(risk.times[at]);
    explain();
  });
  return el(
    "div",
    { class: "panel why", role: "group", "aria-label": "Why this risk" },
    title,
    reasons,
    whatIf.element,
  );
}

/** @param {Explanation} explanation */
function reasonsOf({ reasons, pairs, remarks }) {
  if (!reasons.length) return [notice("Nothing on record by then moves this risk, so it rests on age and sex.")];
  const largest = Math.max(...reasons.map(({ effect }) => Math.abs(effect)));
  const rows = reasons.map(({ name, result, timing, effect }) => [
    el("div", {}, result ? `${name}, ${result}` : name, el("p", { class: "quiet" }, timing)),
    el(
      "span",
      { class: "points" },
      el("span", {
        class: effect < 0 ? "effect lowers" : "effect",
        style: `width: ${(BAR_PIXELS * Math.abs(effect)) / largest}px`,
      }),
      `${effect < 0 ? "−" : "+"}${Math.abs(100 * effect).toFixed(1)}`,
    ),
  ]);
  const about =
    "Each figure is what those events add to the risk, in percentage points. The figures overlap, so they have no sum. " +
    "An event “counts for” the time in which its effect halves. This explains the model, not the disease.";
  const together =
    pairs.length > 0 &&
    table(
      ["Counted because they fell together"],
      pairs.map((words) => [words]),
    );
  return [table(["What moved it", "Points"], rows), together, hint([about, ...remarks].join(" "))];
}
