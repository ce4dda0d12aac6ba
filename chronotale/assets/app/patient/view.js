// All that a reader can change on a patient's page. The parts of the page share this, and nothing else.

import { State } from "../state.js";
import { isWithin, NOTES, Record } from "../timeline/record.js";
import { around, quietGaps, Scale } from "../timeline/scale.js";

/** @import { Explanation, Found, Mark, PageData, Quoted, Risk, Row, Span, Window } from "../types" */

/**
 * @typedef {object} View
 * @property {Record} record
 * @property {boolean} isSaving Whether a correction has yet to reach the rows.
 * @property {boolean} showsSensitive
 * @property {boolean} isDated Whether the axis is the calendar.
 * @property {Window} window
 * @property {Window} settled The window, once it has stopped moving.
 * @property {number} width
 * @property {boolean} isFolded Whether quiet gaps are.
 * @property {import("../timeline/scale.js").Gap[]} gaps
 * @property {Scale} scale
 * @property {number | null} zero Where days count from.
 * @property {number | null} since What became known after this is new.
 * @property {Set<string>} folded The lanes that show no rows.
 * @property {Set<string>} unfolded The lanes that show all.
 * @property {Set<string>} pins
 * @property {string} filter
 * @property {Found | null} found
 * @property {string} panel
 * @property {string | null} series The chosen row.
 * @property {Mark | null} mark The chosen mark.
 * @property {Mark | null} hovered
 * @property {Mark[]} lit Those of the phrase under the pointer.
 * @property {number | null} pointed The time under the pointer.
 * @property {number | null} note
 * @property {Span | null} span The chosen words of that note.
 * @property {Row | null} times That note's time phrases.
 * @property {Risk | undefined} risk
 * @property {number | null} point The time whose risk is explained.
 * @property {Explanation | null} explanation
 */

const SETTLES_MS = 160;

/** @extends {State<View>} */
export class Page extends State {
  /** @param {PageData} data */
  constructor(data) {
    const record = new Record(data);
    const window = record.home;
    super({
      ...{ record, showsSensitive: data.showsSensitive, isDated: !data.axis.origin, zero: data.axis.zero, since: null },
      ...{ window, settled: window, width: 1, isFolded: false, gaps: [], scale: new Scale(window, 1, []) },
      ...{ folded: new Set(), unfolded: new Set(), pins: new Set(), filter: "", found: null },
      ...{ panel: "details", series: null, mark: null, hovered: null, lit: [], pointed: null },
      ...{ isSaving: false, note: null, span: null, times: null, risk: undefined, point: null, explanation: null },
    });
  }

  #timer = 0;

  /**
   * Also works out what follows from the changes, so that no watcher sees a window without its scale.
   * @override
   * @param {Partial<View>} changes
   */
  set(changes) {
    super.set(changes);
    if ("isFolded" in changes || "record" in changes)
      super.set({ gaps: this.now.isFolded ? quietGaps(this.now.record) : [] });
    const { window, width, gaps, scale } = this.now;
    if (window === scale.window && width === scale.width && gaps === scale.gaps) return;
    super.set({ scale: new Scale(window, width, gaps) });
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => super.set({ settled: window }), SETTLES_MS);
  }

  /** @param {Parameters<Scale["moved"]>[0]} move */
  move(move) {
    this.set({ window: this.now.scale.moved(move, this.now.record.extent) });
  }

  /** @param {Mark[]} marks In order of time. */
  fit(marks) {
    const end = marks.reduce((latest, mark) => Math.max(latest, mark.end), -Infinity);
    this.set({ window: around(marks[0].start, Math.min(end, this.now.record.extent[1])) });
  }

  /** @param {number} time It comes into the window, if it is outside. */
  reveal(time) {
    const { scale, window } = this.now;
    if (time < window[0]) this.move({ by: scale.x(time) - 0.1 * scale.width });
    if (time > window[1]) this.move({ by: scale.x(time) - 0.9 * scale.width });
  }

  /** @param {Mark} mark What was only read from a note opens its sentence. */
  choose(mark) {
    const [quoted] = mark.quotes;
    if (!isWithin(mark, this.now.window)) this.reveal(mark.start);
    this.set({ mark, series: mark.row.id, panel: "details" });
    if (quoted && (mark.row.id === NOTES || (mark.look.basis !== "coded" && mark.look.shape !== "disputed")))
      this.open(quoted);
  }

  /** @param {Quoted} quoted */
  open([note, start, end]) {
    this.set({ panel: "note", note, span: start < end ? [start, end] : null });
  }
}
