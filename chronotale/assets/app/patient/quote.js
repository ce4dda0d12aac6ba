// A note's sentence, which opens the note there.

import { el } from "../dom.js";

/**
 * @param {import("./view.js").Page} page
 * @param {import("../types").Sentence} sentence
 */
export function quote(page, { before, words, after, source, note, span }) {
  const open = el("button", { class: "link", click: () => page.open([note, ...span]) }, words);
  return el("blockquote", {}, before, open, after, el("p", { class: "quiet" }, source));
}
