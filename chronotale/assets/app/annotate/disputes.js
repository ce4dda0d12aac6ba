// Where the readers of a note differ from its shared reading.

import { el, notice, refill } from "../dom.js";

/** @import { Dispute } from "../types" */
/** @import { OpenNote } from "../note/open_note.js" */

/** @param {OpenNote} open */
export function disputeList(open) {
  const element = el("div", { class: "disputes", tabindex: 0, role: "group", "aria-label": "Differences" });
  open.watch(["note"], () => {
    const { disputes = [] } = open.now.note;
    const title = el("h3", {}, disputes.length === 1 ? "1 difference" : `${disputes.length} differences`);
    const none = !disputes.length && notice("Every reading agrees with the shared one.");
    refill(element, none || title, ...disputes.map((dispute) => line(open, dispute)));
  });
  return element;
}

/**
 * @param {OpenNote} open
 * @param {Dispute} dispute
 */
function line(open, { key, span, title, readings }) {
  const choices = readings.map(({ layer, says, isTaken }) => {
    const take = (/** @type {MouseEvent} */ event) => event.detail < 2 && open.send("take", { dispute: key, layer });
    const button = el(
      "button",
      { name: `${key} ${layer}`, disabled: isTaken, click: take },
      isTaken ? "Taken" : "Take",
    );
    return el("p", {}, button, " ", says, el("span", { class: "quiet" }, ` (${layer})`));
  });
  const words = title
    ? el("b", {}, title)
    : el("button", { class: "link", click: () => open.set({ span }) }, open.words(span));
  return el("div", { class: "dispute" }, words, ...choices);
}
