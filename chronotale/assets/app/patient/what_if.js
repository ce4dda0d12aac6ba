// Removes, slides or adds an event, to see the risk follow. Nothing is stored.

import { el, refill, select } from "../dom.js";
import { iso } from "../url.js";
import { DAY, percent } from "../wording.js";

/** @import { Edit, Explanation } from "../types" */

const FURTHEST = 3650; // days

export class WhatIf {
  /** @type {Edit[]} */
  edits = [];
  #controls = el("div");
  #outcome = el("p", { class: "what-if", role: "status" });
  #offered = "";
  element = el("div", { hidden: true }, el("h3", {}, "What if"), this.#controls, this.#outcome);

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
    const offered = JSON.stringify([time, explanation.present.toSorted()]);
    if (offered !== this.#offered) this.#build(explanation, time);
    this.#offered = offered;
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

  /** @param {Edit} edit It replaces an earlier removal or move of the same events. */
  #apply(edit) {
    const others = this.edits.filter(({ event, on }) => on || edit.on || event !== edit.event);
    this.edits = edit.days === 0 ? others : [...others, edit];
    this.onChange();
  }

  /**
   * @param {Explanation} explanation
   * @param {number} time
   */
  #build({ present, addable }, time) {
    const chosen = (/** @type {HTMLSelectElement} */ list) => ({
      event: list.value,
      name: list.selectedOptions[0].text,
    });
    const slider = el("input", { type: "range", min: -60, max: 60, value: 0, "aria-label": "Slide it in time" });
    const old = select({ "aria-label": "Event on record", change: () => (slider.value = "0") }, present, null);
    // Short moves matter most, so they get most of the slider.
    const days = () => Math.round(FURTHEST * (slider.valueAsNumber / 60) ** 3) + Math.sign(slider.valueAsNumber);
    slider.oninput = () => this.#apply({ ...chosen(old), days: days() });
    const added = select({ "aria-label": "Event to add" }, addable, null);
    const [value, max] = [time - 30 * DAY, time].map((each) => iso(each)?.slice(0, 10));
    const on = el("input", { type: "date", value, max, required: true, "aria-label": "On" });
    const add = (/** @type {Event} */ event) => {
      event.preventDefault();
      this.#apply({ ...chosen(added), on: on.value });
    };
    refill(
      this.#controls,
      present.length > 0 &&
        el("div", { class: "controls" }, old, el("button", { click: () => this.#apply(chosen(old)) }, "Remove")),
      present.length > 0 && el("div", { class: "controls quiet small" }, "Earlier", slider, "Later"),
      el("form", { class: "controls", submit: add }, added, on, el("button", {}, "Add")),
    );
  }
}

/** @param {Edit} edit */
function inWords({ name, days, on }) {
  if (on) return `${name} added on ${on}`;
  if (days === undefined) return `${name} removed`;
  return `${name} ${Math.abs(days).toLocaleString("en")} day${Math.abs(days) === 1 ? "" : "s"} ${days < 0 ? "earlier" : "later"}`;
}
