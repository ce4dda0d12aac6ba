// Where the readers of a note differ from its shared reading.

import { el, notice, refill } from "../dom.js";
import { isSame } from "../note/open_note.js";

/** @import { Dispute } from "../types" */
/** @import { OpenNote } from "../note/open_note.js" */

/** @param {OpenNote} open */
export function disputeList(open) {
  const element = el("div", { class: "disputes", tabindex: 0, role: "group", "aria-label": "Differences" });
  open.watch(["note"], () => {
    const { disputes = [] } = open.now.note;
    const count = disputes.filter(({ isOpen }) => isOpen).length;
    const all = disputes.length === 1 ? "1 difference" : `${disputes.length} differences`;
    const title = el("h3", {}, all, count > 0 && `, ${count} with no reading taken`);
    const none = !disputes.length && notice("Every reading agrees with the shared one.");
    refill(element, none || title, ...disputes.map((dispute) => line(open, dispute)));
    open.set({ lit: disputes.map(({ span }) => span) });
  });
  open.watch(["span"], () => {
    const at = open.now.note.disputes?.findIndex(({ span }) => isSame(span, open.now.span)) ?? -1;
    element.querySelectorAll(".dispute")[at]?.scrollIntoView({ block: "nearest" });
  });
  return element;
}

/**
 * @param {OpenNote} open
 * @param {Dispute} dispute
 */
function line(open, { key, span, title, isOpen, readings }) {
  const choices = readings.map(({ layer, reader, says, isTaken }) => {
    const take = (/** @type {MouseEvent} */ event) => event.detail < 2 && open.send("take", { dispute: key, layer });
    const button = el(
      "button",
      { name: `${key} ${layer}`, disabled: isTaken, click: take },
      isTaken ? "Taken" : "Take",
    );
    return el("p", {}, button, " ", says, el("span", { class: "quiet" }, ` (${reader})`));
  });
  const words = title
    ? el("b", {}, title)
    : el("button", { class: "link", click: () => open.set({ span }) }, open.words(span));
  return el(
    "div",
    { class: "dispute" },
    el("div", {}, words, isOpen && el("span", { class: "badge" }, "None taken")),
    ...choices,
  );
}
