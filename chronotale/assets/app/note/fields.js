// The corrections that are typed or picked from a list. Each is saved only by Enter or its own button.

import { el, select } from "../dom.js";

/** @import { Mention, Span } from "../types" */
/** @import { OpenNote } from "./open_note.js" */

const ANCHORS = ["note", "admission", "discharge", "birth"];
const NEAREST_OFFERED = 40;
let areDatesOpen = false;
/** What is typed or picked, and not yet saved. It outlasts a reply, but not the choice of another phrase. */
let drafts = { of: "", byField: new Map() };

/** @param {OpenNote} open */
function draftsOf({ now: { note, span } }) {
  const of = `${note.key} ${span}`;
  if (drafts.of !== of) drafts = { of, byField: new Map() };
  return drafts.byField;
}

/**
 * @param {string} label
 * @param {HTMLInputElement | HTMLSelectElement} control
 * @param {(value: string) => unknown} save
 */
function field(label, control, save) {
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    // The keys work again, and the field shows what was saved.
    /** @type {HTMLElement | null} */ (control.closest(".editor"))?.focus({ preventScroll: true });
    save(control.value);
  };
  const button = el("button", { "aria-label": `Set ${label.toLowerCase()}` }, "Set");
  return el("form", { class: "controls field", submit }, el("label", {}, el("span", {}, label), control), button);
}

/**
 * @param {OpenNote} open
 * @param {Span} span
 * @param {string} name Of the field that it corrects.
 * @param {string} label
 * @param {string} value
 * @param {[string, string][]} [options]
 */
function correcting(open, span, name, label, value, options) {
  // What is half typed for one phrase must never turn up in the field of another.
  const attributes = { name: `${name} ${open.now.note.key} ${span}` };
  const control = options ? select(attributes, options, value) : el("input", { ...attributes, value, maxlength: 200 });
  const unsaved = draftsOf(open);
  const form = field(label, control, (typed) => {
    unsaved.delete(attributes.name);
    form.classList.remove("unsaved");
    if (typed.trim() !== value) open.correct(span, name, typed.trim() || null);
  });
  const flag = () => form.classList.toggle("unsaved", control.value.trim() !== value);
  control.addEventListener("input", () => {
    unsaved.set(attributes.name, control.value);
    flag();
  });
  if (unsaved.has(attributes.name)) {
    control.value = unsaved.get(attributes.name);
    flag();
  }
  return form;
}

/**
 * @param {OpenNote} open
 * @param {Mention} mention
 */
export function phraseFields(open, { span, type, value, anchor, link, concept }) {
  const times = open.now.note.mentions.filter((each) => each.type);
  /** @type {(word: string, each: Span) => [string, string]} */
  const option = (word, each) => [each.join(":"), `${word} “${open.words(each)}”`];
  if (type) {
    const earlier = times.filter((each) => each.span[1] <= span[0] && (each.type === "DATE" || each.type === "TIME"));
    /** @type {[string, string][]} */
    const named = ANCHORS.map((name) => [name, `From the ${name}`]);
    const phrases = earlier
      .slice(-NEAREST_OFFERED)
      .reverse()
      .map((each) => option("From", each.span));
    return el(
      "div",
      {},
      correcting(open, span, "time_value", "Value", value ?? ""),
      correcting(open, span, "time_anchor", "Anchor", anchor ?? "", [["", "As read"], ...named, ...phrases]),
    );
  }
  const distance = (/** @type {Span} */ each) => (each[0] === link?.[0] ? -1 : Math.abs(each[0] - span[0]));
  const nearest = times.map((each) => each.span).sort((first, second) => distance(first) - distance(second));
  const options = nearest.slice(0, NEAREST_OFFERED).map((each) => option("At", each));
  return el(
    "div",
    {},
    correcting(open, span, "event_link", "Time", link?.join(":") ?? "", [["", "At no stated time"], ...options]),
    concept != null && correcting(open, span, "concept", "Concept", concept),
  );
}

/** @param {OpenNote} open */
export function dateFields(open) {
  const toggle = (/** @type {{ target: HTMLDetailsElement }} */ { target }) => (areDatesOpen = target.open);
  const fields = open.now.note.dates.map(([name, label, value]) => correcting(open, [0, 0], name, label, value));
  return el("details", { open: areDatesOpen, toggle }, el("summary", {}, "The note's dates"), ...fields);
}

/** @param {OpenNote} open */
export function nameField(open) {
  const control = el("input", {
    name: "name",
    maxlength: 60,
    required: true,
    placeholder: "To sign your corrections with",
  });
  return field("Your name", control, (name) => open.send("name", { name }));
}
