// Removes, slides or adds an event, or changes a result, to see the risk follow. Nothing is stored.

import { el, refill, select } from "../dom.js";
import { iso } from "../url.js";
import { DAY, day, number, percent } from "../wording.js";

/** @import { Edit, Explanation } from "../types" */

const [FURTHEST, STEPS] = [3650, 60]; // days, and steps of the slider, each way

/** Short moves matter most, so they get most of the slider. */
const daysAt = (/** @type {number} */ step) => Math.round((FURTHEST - STEPS) * (step / STEPS) ** 3) + step;

export class WhatIf {
  /** @type {Edit[]} */
  edits = [];
  #controls = el("div");
  #outcome = el("p", { class: "what-if", role: "status" });
  #offered = "";
  // The outcome stands above the controls, so that they do not move as it grows.
  element = el("div", { class: "trying", hidden: true }, el("h3", {}, "What if"), this.#outcome, this.#controls);

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
  }

  /**
   * @param {Explanation} explanation
   * @param {number} time
   * @param {number | undefined} risk With the edits.
   */
  show(explanation, time, risk) {
    this.element.hidden = false;
    const reset = el("button", { class: "link", click: () => this.#reset(explanation, time) }, "Start again");
    const words = this.edits.map(inWords).join("; ");
    refill(this.#outcome, ...(risk === undefined ? [] : [`${words}: `, el("b", {}, percent(risk)), " ", reset]));
    // The controls stay as they are while the slider is held.
    const offered = JSON.stringify([time, explanation.present.map(({ event }) => event).toSorted()]);
    if (offered !== this.#offered) this.#build(explanation, time);
    this.#offered = offered;
  }

  /** For another time or model, whose events are others. */
  clear() {
    this.edits = [];
    this.#offered = "";
    this.element.hidden = true;
  }

  /**
   * @param {Explanation} explanation
   * @param {number} time
   */
  #reset(explanation, time) {
    this.edits = [];
    this.#build(explanation, time);
    this.onChange();
  }

  /** @param {Edit} edit It replaces an earlier change to the same events, or the same addition. */
  #apply(edit) {
    const others = this.edits.filter(({ event, on }) => event !== edit.event || on !== edit.on);
    this.edits = edit.days === 0 ? others : [...others, edit];
    this.onChange();
  }

  /**
   * @param {Explanation} explanation
   * @param {number} time
   */
  #build({ present, addable }, time) {
    const list = select({ "aria-label": "Event to add" }, addable, null);
    const [value, max] = [time - 30 * DAY, time].map((each) => iso(each)?.slice(0, 10));
    const on = el("input", { type: "date", value, max, required: true, "aria-label": "On" });
    const add = (/** @type {Event} */ event) => {
      event.preventDefault();
      this.#apply({ event: list.value, name: list.selectedOptions[0].text, on: on.value });
    };
    refill(
      this.#controls,
      ...(present.length ? this.#changing(present) : []),
      el("form", { class: "controls", submit: add }, list, on, el("button", {}, "Add")),
    );
  }

  /**
   * The slider and the result always show the change that holds for the chosen event.
   * @param {Explanation["present"]} present
   */
  #changing(present) {
    const list = select(
      { "aria-label": "Event on record" },
      present.map(({ event, name }) => [event, name]),
      null,
    );
    const slider = el("input", { type: "range", min: -STEPS, max: STEPS, "aria-label": "Slide it in time" });
    const result = el("input", { type: "number", step: "any", "aria-label": "Its last result" });
    const showChange = () => {
      const chosen = present[list.selectedIndex];
      const edit = this.edits.find(({ event, on }) => event === chosen.event && !on);
      slider.value = String(edit?.step ?? 0);
      result.value = String(edit?.value ?? chosen.value ?? "");
      result.hidden = chosen.value === undefined;
    };
    const change = (/** @type {Partial<Edit>} */ edit) => {
      const { event, name, unit } = present[list.selectedIndex];
      this.#apply({ event, name, unit, ...edit });
      showChange();
    };
    list.onchange = showChange;
    slider.oninput = () => change({ step: slider.valueAsNumber, days: daysAt(slider.valueAsNumber) });
    result.onchange = () => change(result.value ? { value: result.valueAsNumber } : { days: 0 });
    showChange();
    return [
      el("div", { class: "controls" }, list, result, el("button", { click: () => change({}) }, "Remove")),
      el("div", { class: "controls quiet small" }, "Earlier", slider, "Later"),
    ];
  }
}

/** @param {Edit} edit */
function inWords({ name, days, on, value, unit }) {
  if (on) return `${name} added on ${day(Date.parse(on) / 1000)}`;
  if (value !== undefined) return `${name} last ${number(value)} ${unit ?? ""}`.trim();
  if (days === undefined) return `${name} removed`;
  return `${name} ${length(Math.abs(days))} ${days < 0 ? "earlier" : "later"}`;
}

/** @param {number} days */
function length(days) {
  if (days > 700) return `${(days / 365.25).toFixed(1)} years`;
  return days > 90 ? `${Math.round(days / 30.44)} months` : `${days} day${days === 1 ? "" : "s"}`;
}
