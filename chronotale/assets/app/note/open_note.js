// A note that is open, and the commands that correct it. A command shows at once, and is saved behind the scenes.

import { command } from "../channel.js";
import { State } from "../state.js";

/** @import { Mention, Note, Span } from "../types" */
/** @typedef {{ note: number, span: Span, field: string, after: string | null }} Change */

/** @type {(first: Span | null | undefined, second: Span | null | undefined) => boolean} */
export const isSame = (first, second) => Boolean(first && second && first[0] === second[0] && first[1] === second[1]);

const REFUSAL_MS = 5000; // a fast typist is several keys further by the time that one arrives

/** @typedef {{ note: Note, span: Span | null, hovered: Span | null, lit: Span[], refusal: string }} Shown */

/** @extends {State<Shown>} */
export class OpenNote extends State {
  /** @type {Change[]} Sent, and not yet answered. */
  #pending = [];
  #saved;
  /** @type {{ at: number, span?: Span }} */
  #refused = { at: -Infinity };
  /** While it is set, no command is sent. */
  isLocked = false;

  /**
   * @param {Note} note
   * @param {() => void} onWrite It is called as each command is sent.
   */
  constructor(note, onWrite) {
    super({ note, span: null, hovered: null, lit: [], refusal: "" });
    this.#saved = note;
    this.onWrite = onWrite;
  }

  get mention() {
    return this.now.note.mentions.find(({ span }) => isSame(span, this.now.span));
  }

  /** @param {Span} span */
  words(span) {
    return [...this.now.note.text].slice(...span).join("");
  }

  /**
   * @param {Note} note
   * @param {Span | null} span
   */
  show(note, span) {
    this.#saved = note;
    this.set({ span: span && span[1] <= [...note.text].length ? span : null, refusal: "" });
    this.#update();
  }

  /**
   * @param {Span} span
   * @param {string} field
   * @param {string | null} after
   */
  async correct(span, field, after) {
    if (this.isLocked) return;
    const change = { note: this.#saved.key, span, field, after };
    this.#pending.push(change);
    this.#update();
    await this.send("correct", change);
    this.#pending = this.#pending.filter((each) => each !== change);
    this.#update();
  }

  /**
   * @param {string} what
   * @param {{ span?: Span, [name: string]: unknown }} body
   */
  async send(what, body = {}) {
    if (this.isLocked) return;
    const { key, revision } = this.#saved;
    const reply = command(what, { note: key, seen: revision, ...body });
    const { span } = body;
    const isRead = performance.now() - this.#refused.at > REFUSAL_MS;
    if (isRead || !this.#refused.span || isSame(span, this.#refused.span)) this.set({ refusal: "" });
    this.onWrite();
    try {
      /** @type {Note} */
      const note = await reply;
      // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store needs HTTPS
      if (note.cookie) document.cookie = note.cookie;
      if (note.key === this.#saved.key) this.#saved = note;
    } catch (error) {
      const isLeft = span?.[1] && key === this.#saved.key && !isSame(span, this.now.span);
      const where = isLeft ? ` at “${this.words(span)}”` : "";
      this.#refused = { at: performance.now(), span };
      this.set({ refusal: `Not saved${where}. ${/** @type {Error} */ (error).message}` });
      // What someone else changed is shown, so that the next try has seen it.
      const note = await command("note", { note: key }).catch(() => null);
      if (note?.key === this.#saved.key) this.#saved = note;
    }
    this.#update();
  }

  /** @param {number} time As `performance.now` gives it. */
  isRefusedSince(time) {
    return this.#refused.at >= time;
  }

  #update() {
    const own = this.#pending.filter(({ note }) => note === this.#saved.key);
    const mentions = own.reduce(withChange, this.#saved.mentions);
    this.set({ note: own.length ? { ...this.#saved, mentions, canUndo: true } : this.#saved });
  }
}

/**
 * Only what can be known without the server: a phrase's type, kind and assertion.
 * @param {Mention[]} mentions
 * @param {Change} change
 * @returns {Mention[]}
 */
function withChange(mentions, { span, field, after }) {
  const name = { time_type: "type", time_span: "type", event_kind: "kind", event_span: "kind", assertion: "assertion" }[
    field
  ];
  if (!name) return mentions;
  const isAlike = (/** @type {Mention} */ each) =>
    Boolean(each.type) === (name === "type") && each.span[0] < span[1] && span[0] < each.span[1];
  const old = mentions.find((each) => isAlike(each) && isSame(each.span, span));
  const drawn = { span, confidence: 1, facts: {}, ...(name === "kind" && { assertion: "present" }) };
  const others = mentions.filter((each) => !isAlike(each));
  return after ? [...others, { ...(old ?? drawn), [name]: after, corrected: true }] : others;
}
