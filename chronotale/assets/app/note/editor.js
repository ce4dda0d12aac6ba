// How the chosen phrase was read, and the controls that correct it. Only a button, its key or Enter writes.

import { el, facts, hint, isShortcut, notice, refill, table } from "../dom.js";
import { choicesFor } from "./choices.js";
import { dateFields, nameField, phraseFields } from "./fields.js";
import { isSame } from "./open_note.js";
import { similarActions, similarPanel } from "./similar.js";

/** @import { Span } from "../types" */
/** @import { OpenNote } from "./open_note.js" */
/** @typedef {{ name: string, key: string, act?: () => unknown, isChosen?: boolean }} Action With no `act` it is disabled. */

const HINT =
  "Times are shaded and events underlined. A dotted line means denied, doubted, planned or someone else's. " +
  "Drag to mark words.";

/** @param {OpenNote} open */
export function editor(open) {
  const element = el("div", { class: "editor", tabindex: 0, role: "group", "aria-label": "The chosen phrase" });
  open.watch(["note", "span", "refusal"], () => {
    const [{ note, span, refusal }, { mention }] = [open.now, open];
    const mayWrite = note.mayEdit && note.isNamed;
    const title = mention?.label ?? (span ? `“${open.words(span).slice(0, 80)}”` : "Click a marked phrase");
    refill(
      element,
      refusal && notice(refusal),
      note.extracted
        ? el("h3", {}, title)
        : notice("This note has not been read yet. Choose Read notes on the Load data page."),
      span && note.mayEdit && !note.isNamed && nameField(open),
      ...corrections(open).map(buttons),
      similarPanel(open),
      mayWrite && mention && phraseFields(open, mention),
      mention ? facts(mention.facts) : hint(HINT),
      buttons(moves(open)),
      mayWrite && dateFields(open),
      note.history.length > 0 && el("div", { class: "history" }, table(["Corrected", "Change", "By"], note.history)),
    );
  });
  return element;
}

/**
 * @param {EventTarget} scope The keys work while the focus is within it.
 * @param {OpenNote} open
 * @param {{ more?: () => Action[], signal?: AbortSignal }} options
 */
export function listenForEditing(scope, open, { more = () => [], signal } = {}) {
  const press = (/** @type {KeyboardEvent} */ event) => {
    const isKey = (/** @type {Action} */ { key }) => key === event.key.toLowerCase();
    const action = [...moves(open), ...corrections(open).flat(), ...more()].find(isKey);
    // A key that is held down may move, but it writes once.
    if (!action || !isShortcut(event) || (event.repeat && !"jk".includes(action.key))) return;
    event.preventDefault();
    action.act?.();
  };
  scope.addEventListener("keydown", /** @type {EventListener} */ (press), { signal });
}

/** @param {Action[]} actions */
export function buttons(actions) {
  const shown = actions.map(({ name, key, act, isChosen }) => {
    // The second click of a double click would land on whatever the first has put there.
    const click = (/** @type {MouseEvent} */ event) => (event.detail < 2 || "jk".includes(key)) && act?.();
    const attributes = { name, click, disabled: !act, "aria-pressed": isChosen, "aria-keyshortcuts": key };
    return el("button", attributes, name, el("kbd", { "aria-hidden": true }, key.toUpperCase()));
  });
  return el("div", { class: "controls" }, ...shown);
}

/**
 * @param {OpenNote} open
 * @returns {Action[][]}
 */
function corrections(open) {
  const { note, span } = open.now;
  if (!(span && note.mayEdit && note.isNamed)) return [];
  return choicesFor(open.mention).map(([field, choices, now]) =>
    choices.map(([value, name, key]) => ({
      name,
      key,
      isChosen: value === now,
      act: () => open.correct(span, field, value),
    })),
  );
}

/**
 * @param {OpenNote} open
 * @returns {Action[]}
 */
function moves(open) {
  const { note, span } = open.now;
  /** @type {(first: Span, second: Span) => number} */
  const order = (first, second) => first[0] - second[0] || first[1] - second[1];
  const spans = note.mentions.map((each) => each.span).sort(order);
  const doubts = note.mentions.filter((each) => each.type && !each.corrected && !isSame(each.span, span));
  const to = (/** @type {Span | undefined} */ next) => next && (() => open.set({ span: next }));
  const undo =
    note.mayEdit && note.isNamed && note.canUndo ? [{ name: "Undo", key: "z", act: () => open.send("undo") }] : [];
  return [
    { name: "Back", key: "k", act: to(spans.findLast((each) => !span || order(each, span) < 0)) },
    { name: "Next", key: "j", act: to(spans.find((each) => !span || order(each, span) > 0)) },
    {
      name: "Least sure",
      key: "q",
      act: to(doubts.sort((first, second) => first.confidence - second.confidence)[0]?.span),
    },
    ...undo,
    ...similarActions(open),
  ];
}
