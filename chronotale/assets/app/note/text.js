// A note's text with its phrases marked. Click one to choose it, or drag over words.

import { el } from "../dom.js";
import { TYPES } from "./choices.js";
import { isSame } from "./open_note.js";

/** @import { Mention, Span } from "../types" */
/** @import { OpenNote } from "./open_note.js" */

/** @param {OpenNote} open */
export function noteText(open) {
  const element = el("div", { class: "note", tabindex: 0, role: "group", "aria-label": "The note's text" });
  /** @type {Map<Element, Span>} */
  let spans = new Map();
  /** @type {number | null} */
  let shown = null;
  const spanAt = (/** @type {Event} */ { target }) => (target instanceof Element && spans.get(target)) || null;

  open.watch(["note", "span"], () => {
    const runs = runsOf(open);
    spans = new Map(runs.flatMap(([run, span]) => (span ? [[run, span]] : [])));
    element.replaceChildren(...runs.map(([run]) => run));
    if (shown !== open.now.note.key) element.scrollTop = 0;
    shown = open.now.note.key;
    requestAnimationFrame(() => reveal(element));
  });
  open.watch(["lit", "note", "span"], () => {
    for (const [run, span] of spans)
      run.classList.toggle(
        "lit",
        open.now.lit.some((each) => isSame(each, span)),
      );
  });
  element.onpointerover = (event) => open.set({ hovered: spanAt(event) });
  element.onpointerleave = () => open.set({ hovered: null });
  // A drag may end outside the note.
  element.onpointerdown = (press) => {
    const release = () => {
      const span = dragged(element, [...open.now.note.text]) ?? spanAt(press);
      if (span) open.set({ span });
    };
    if (!press.button) addEventListener("pointerup", release, { once: true });
  };
  return element;
}

/**
 * The whole text, in order. Where a time and an event overlap, the time is shown.
 * @param {OpenNote} open
 * @returns {[HTMLElement, Span | undefined][]}
 */
function runsOf({ now: { note, span }, mention }) {
  const letters = [...note.text];
  const [attended, chosen] = [mention?.attended ?? [], span ? [span] : []];
  const edges = [...note.mentions.map((each) => each.span), ...attended, ...chosen].flat();
  const cuts = [...new Set([0, letters.length, ...edges])].sort((first, second) => first - second);
  /** @type {(Mention | undefined)[]} */
  const owners = [];
  for (const each of note.mentions.toSorted(
    (first, second) => Number(Boolean(first.type)) - Number(Boolean(second.type)),
  )) {
    for (let at = cuts.indexOf(each.span[0]); cuts[at] < each.span[1]; at++) owners[at] = each;
  }
  return cuts.slice(0, -1).map((start, at) => {
    const [owner, end] = [owners[at], cuts[at + 1]];
    const isIn = (/** @type {Span} */ each) => each[0] <= start && end <= each[1];
    const classes = [
      chosen.some(isIn) && "selected",
      attended.some(isIn) && "attended",
      ...(owner ? classesOf(owner, end) : []),
    ];
    const attributes = { class: classes.filter(Boolean).join(" "), title: owner && titleOf(owner) };
    return [el(owner ? "mark" : "span", attributes, letters.slice(start, end).join("")), owner?.span];
  });
}

/**
 * @param {Mention} mention
 * @param {number} end
 */
function classesOf({ type, assertion, corrected, span }, end) {
  const isUnreal = assertion && assertion !== "present" && assertion !== "historical";
  return [
    type ? `time ${type.toLowerCase()}` : "event",
    isUnreal && "unreal",
    corrected && "corrected",
    end === span[1] && "last",
  ];
}

/** @param {Mention} mention */
const titleOf = ({ type, kind, assertion }) =>
  TYPES.find(([value]) => value === type)?.[1] ?? `${kind}, ${assertion?.replace("_", " ")}`;

/** @param {HTMLElement} element */
function reveal(element) {
  const selected = element.querySelector(".selected");
  if (!(selected instanceof HTMLElement)) return;
  const depth = selected.offsetTop - element.scrollTop;
  if (depth < 0 || depth > element.clientHeight - 24) element.scrollTop = selected.offsetTop - element.clientHeight / 3;
}

/**
 * The words that the browser's selection touches, whole.
 * @param {HTMLElement} element
 * @param {string[]} letters
 * @returns {Span | null}
 */
function dragged(element, letters) {
  const selection = getSelection();
  if (!selection?.rangeCount || selection.isCollapsed) return null;
  const range = selection.getRangeAt(0);
  // The browser counts UTF-16 units, and the note code points.
  const offset = (/** @type {Node} */ node, /** @type {number} */ units) => {
    const before = new Range();
    before.selectNodeContents(element);
    if (before.comparePoint(node, units) <= 0) before.setEnd(node, units);
    return [...before.toString()].length;
  };
  let [start, end] = [offset(range.startContainer, range.startOffset), offset(range.endContainer, range.endOffset)];
  while (start < end && !letters[start].trim()) start++;
  while (start < end && !letters[end - 1].trim()) end--;
  if (start >= end) return null;
  const isInAWord = (/** @type {number} */ at) => /^(?:[\p{L}\p{M}]{2}|\p{N}{2})$/u.test(letters[at - 1] + letters[at]);
  while (isInAWord(start)) start--;
  while (isInAWord(end)) end++;
  selection.removeAllRanges();
  return [start, end];
}
