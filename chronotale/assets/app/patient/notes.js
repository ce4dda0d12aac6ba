// The open note, beside the timeline. A mark and its sentence light each other.

import { ask, latest } from "../channel.js";
import { el, notice, refill, select } from "../dom.js";
import { editor, listenForEditing } from "../note/editor.js";
import { OpenNote } from "../note/open_note.js";
import { noteText } from "../note/text.js";
import { Record, TIMES, timesRow } from "../timeline/record.js";

/** @import { Note, PageData, RowsData, Span } from "../types" */
/** @import { Page } from "./view.js" */

/**
 * @param {Page} page
 * @param {PageData} data
 */
export function notesPanel(page, data) {
  const element = el("div", { class: "panel notes", tabindex: -1 });
  if (!data.note) return element;
  const [chooser, failure] = [el("div", { class: "controls" }), el("div")];
  const fail = (/** @type {Error} */ error) => refill(failure, notice(error.message));

  const refresh = latest(
    () => ask("rows", { origin: data.axis.origin, versions: page.now.record.versions }),
    (/** @type {RowsData} */ rows) =>
      page.set({ record: new Record(rows, page.now.record), mark: null, lit: [], isSaving: false }),
    fail,
  );
  const open = new OpenNote(data.note, () => {
    page.set({ isSaving: true });
    refresh();
  });
  const fetch = latest(
    () => ask("note", { note: page.now.note }),
    (/** @type {Note} */ note) => open.show(note, page.now.span),
    fail,
  );
  element.append(chooser, failure, noteText(open), editor(open));
  listenForEditing(element, open);

  page.watch(["note", "record"], () => {
    const change = (/** @type {{ target: HTMLSelectElement }} */ { target }) => page.open([Number(target.value), 0, 0]);
    const notes = page.now.record.notes.toReversed();
    refill(
      chooser,
      select(
        { name: "note", "aria-label": "Note", change },
        notes.map(({ key, name }) => [key, name]),
        page.now.note,
      ),
    );
  });
  page.watch(["note", "span", "panel"], () => {
    const isOpen = page.now.note === open.now.note.key;
    element.classList.toggle("loading", !isOpen);
    if (isOpen) open.set({ span: page.now.span });
    else fetch();
  });
  page.watch(["hovered"], () => {
    const quotes = page.now.hovered?.quotes.filter(([note]) => note === open.now.note.key) ?? [];
    open.set({ lit: quotes.map(([, start, end]) => [start, end]) });
  });

  open.watch(["note"], () => {
    element.classList.toggle("loading", page.now.note !== open.now.note.key);
    page.set({ times: page.now.isDated ? timesRow(open.now.note) : null });
  });
  open.watch(["hovered"], () => page.set({ lit: marksOf(page, open, open.now.hovered) }));
  open.watch(["span"], () => {
    const { span, note } = open.now;
    if (span === page.now.span || note.key !== page.now.note) return;
    const [mark] = marksOf(page, open, span);
    page.set({ span, mark: mark ?? null, series: mark?.row.version ? mark.row.id : null });
    if (mark && mark.end < Infinity) page.reveal(Math.min(Math.max(mark.start, page.now.window[0]), mark.end));
  });
  return element;
}

/**
 * @param {Page} page
 * @param {OpenNote} open
 * @param {Span | null} span
 */
function marksOf({ now: { record, times } }, open, span) {
  if (!span) return [];
  const phrases = times?.id === TIMES ? times.marks.filter(({ quotes }) => quotes[0][1] === span[0]) : [];
  return [...record.marksQuoting([open.now.note.key, ...span]), ...phrases];
}
