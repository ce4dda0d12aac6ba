// The patient's rows, as the browser holds them.

/** @import { Look, Mark, Note, Quoted, Row, RowData, RowsData, Window } from "../types" */

export const [NOTES, TIMES] = ["notes", "times"];
/** @type {Quoted[]} */
const NONE = [];

export class Record {
  /**
   * @param {RowsData} data
   * @param {Record} [earlier] It has the rows that the server did not send again.
   */
  constructor(data, earlier) {
    const sent = new Map(data.rows.map((row) => [row.id, rowOf(row)]));
    const rows = [notesRow(data.notes), ...data.order.map((id) => sent.get(id) ?? earlier?.rows.get(id))];
    /** @type {Map<string, Row>} By id, the most important first. */
    this.rows = new Map(rows.flatMap((row) => (row?.marks.length ? [[row.id, row]] : [])));
    this.opening = new Set([NOTES, ...data.opening]);
    this.background = new Set(data.background);
    this.windows = data.windows;
    this.notes = data.notes;
    this.now = data.now;
    this.setAside = data.setAside;
    /** @type {Window} */
    this.home = data.windows.length ? [data.windows[0][1], data.windows[0][2]] : [0, 1];
    /** @type {Window} */
    this.extent = [
      Math.min(this.home[0], ...data.windows.map(([, from]) => from)),
      Math.max(this.home[1], ...data.windows.map(([, , to]) => to)),
    ];
  }

  get versions() {
    return Object.fromEntries([...this.rows.values()].map((row) => [row.id, row.version]));
  }

  /**
   * The marks that rest on some words of a note.
   * @param {Quoted} quoted
   */
  marksQuoting([note, start, end]) {
    const quotes = (/** @type {Quoted} */ each) => each[0] === note && each[1] === start && each[2] === end;
    return [...this.rows.values()].flatMap((row) => row.marks.filter((mark) => mark.quotes.some(quotes)));
  }
}

/**
 * @param {Mark} mark
 * @param {Window} window
 */
export const isWithin = (mark, [from, to]) => mark.start <= to && mark.end >= from;

/** @param {RowData} data */
function rowOf({ starts, ends, values, looks, lookOf, quotes, ...head }) {
  /** @type {Row} */
  const row = { ...head, marks: [], isPlotted: Boolean(values) };
  row.marks = starts.map((start, index) => {
    const look = looks[lookOf?.[index] ?? 0];
    const end = ends?.[index] ?? (look.shape === "open" || look.shape === "held" ? Infinity : start);
    return { row, index, start, end, look, value: values?.[index] ?? null, quotes: quotes[index] ?? NONE };
  });
  return row;
}

/** @param {RowsData["notes"]} notes */
function notesRow(notes) {
  const dated = notes.flatMap(({ key, name, time }) => (time === null ? [] : [{ key, name, time }]));
  return ownRow(
    NOTES,
    "Notes",
    dated.map(({ key, name, time }) => [[time, time], { shape: "note", basis: "coded", label: name }, [key, 0, 0]]),
  );
}

/**
 * The time phrases of the note that is open.
 * @param {Note} note
 */
export function timesRow(note) {
  const letters = [...note.text];
  return ownRow(
    TIMES,
    "Times in this note",
    note.mentions.flatMap(({ interval, span, type, corrected }) => {
      if (!interval) return [];
      const shape = type === "DURATION" ? "bar" : interval[1] - interval[0] > 86400 ? "band" : "point";
      const label = `“${letters.slice(...span).join("")}”`;
      return [[interval, { shape, basis: corrected ? "confirmed" : "read", label }, [note.key, ...span]]];
    }),
  );
}

/**
 * @param {string} id
 * @param {string} name
 * @param {[Window, Look, Quoted][]} marks
 */
function ownRow(id, name, marks) {
  /** @type {Row} */
  const row = { id, version: "", lane: "stays", name, label: name, marks: [] };
  row.marks = marks
    .toSorted(([first], [second]) => first[0] - second[0])
    .map(([[start, end], look, quoted], index) => ({ row, index, start, end, look, value: null, quotes: [quoted] }));
  return row;
}
