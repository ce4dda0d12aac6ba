// Offers the chosen phrase's correction for every similar phrase. Only what is ticked in the preview is written.

import { ask, command } from "../channel.js";
import { el, hint, notice, refill } from "../dom.js";

/** @import { Span } from "../types" */
/** @import { OpenNote } from "./open_note.js" */
/** @typedef {{ change: string, further: number | null, phrases: { at: { note: number }, name: string, words: string[] }[] }} Preview */

/** @type {WeakMap<OpenNote, HTMLElement>} */
const panels = new WeakMap();

/**
 * It is empty until a preview is asked for, and again once another phrase is chosen.
 * @param {OpenNote} open
 */
export function similarPanel(open) {
  const panel = panels.get(open) ?? el("div", { class: "similar" });
  if (!panels.has(open)) open.watch(["span"], () => refill(panel));
  panels.set(open, panel);
  return panel;
}

/** @param {OpenNote} open */
export function similarActions(open) {
  const { note, span } = open.now;
  const isOffered = span && note.mayEdit && note.isNamed && note.canUndo && (open.mention?.corrected ?? true);
  return isOffered ? [{ name: "Similar phrases", key: "m", act: () => preview(open, span, 0) }] : [];
}

/**
 * @param {OpenNote} open
 * @param {Span} span
 * @param {number} after The key of the last note that has been searched.
 * @returns {Promise<unknown>}
 */
async function preview(open, span, after) {
  const [panel, note] = [similarPanel(open), open.now.note.key];
  /** @type {(...children: (Node | false)[]) => unknown} */
  const show = (...children) => open.now.span === span && refill(panel, ...children);
  const fail = (/** @type {Error} */ error) => void show(notice(error.message));
  show(hint("Looking for similar phrases…"));
  /** @type {Preview | undefined} */
  const found = await ask("similar phrases", { note, span, after }).catch(fail);
  if (!found) return;
  const { change, further, phrases } = found;
  const more = further !== null && el("button", { click: () => preview(open, span, further) }, "Look in more notes");
  if (!phrases.length) return show(hint(`No similar phrase was found${more ? " so far" : ""}.`), more);

  const ticks = phrases.map(() => el("input", { type: "checkbox", checked: true }));
  const rows = phrases.flatMap(({ at, name, words: [before, own, rest] }, index) => [
    at.note !== phrases[index - 1]?.at.note && hint(at.note === note ? "This note" : name),
    el("label", {}, ticks[index], el("span", {}, before, el("b", {}, own), rest)),
  ]);
  let isSent = false;
  async function correct() {
    if (isSent || open.isLocked) return;
    isSent = true;
    const ticked = phrases.filter((_, index) => ticks[index].checked).map(({ at }) => at);
    const body = { note, seen: open.now.note.revision, span, change, phrases: ticked };
    show(hint("Saving…"));
    await command("correct similar phrases", body).then((said) => show(notice(said), more), fail);
    await open.send("note");
  }
  const button = el("button", { click: correct });
  // The list scrolls, so some ticks may be out of sight.
  const count = () => {
    const ticked = ticks.filter((tick) => tick.checked).length;
    button.textContent = `Correct the ticked phrases: ${ticked} of ${ticks.length}`;
    button.disabled = !ticked;
  };
  count();
  const list = el("div", { class: "phrases", change: count }, ...rows);
  show(el("p", {}, change), list, el("div", { class: "controls" }, button, more));
}
