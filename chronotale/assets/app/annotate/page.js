// One note to correct and sign off.

import { command } from "../channel.js";
import { el, refill } from "../dom.js";
import { component } from "../host.js";
import { buttons, editor, listenForEditing } from "../note/editor.js";
import { OpenNote } from "../note/open_note.js";
import { noteText } from "../note/text.js";
import { go, rewrite, wholeNumber } from "../url.js";
import { disputeList } from "./disputes.js";

/** @import { Note } from "../types" */

const READ_MS = 700; // nobody has read a note in less, so an earlier sign-off was meant for the one before

export const mount = component((root, /** @type {Note} */ note, signal) => {
  const [open, opened] = [new OpenNote(note, () => {}), performance.now()];
  const [start, end] = [wholeNumber("start"), wholeNumber("end")];
  let isSigning = false;
  open.show(note, start !== null && end !== null && start < end ? [start, end] : null);

  async function signOff() {
    if (isSigning || performance.now() - opened < READ_MS) return;
    isSigning = true;
    try {
      await go(await command("sign off", { note: note.key, seen: open.now.note.revision }));
    } catch (error) {
      open.set({ refusal: `Not signed. ${/** @type {Error} */ (error).message}` });
      isSigning = false;
    }
  }
  const actions = () => {
    const { mentions, disputes, mayEdit } = open.now.note;
    const isOpen = disputes?.some(({ isAgreed }) => isAgreed) ?? mentions.some((each) => each.type && !each.corrected);
    const [name, what] = disputes ? ["Take what the readers agree on", "take agreed"] : ["Accept the rest", "accept"];
    return [
      { name, key: "a", act: mayEdit && isOpen ? () => open.send(what) : undefined },
      { name: "Sign off", key: "s", act: mayEdit ? signOff : undefined },
    ];
  };
  const bar = el("div");
  open.watch(["note"], () => refill(bar, buttons(actions())));
  open.watch(["span"], () => isSigning || rewrite({ start: open.now.span?.[0], end: open.now.span?.[1] }));
  listenForEditing(document, open, { more: actions, signal });
  root.append(
    el(
      "div",
      { class: "annotating" },
      noteText(open),
      el("div", {}, bar, note.disputes && disputeList(open), editor(open)),
    ),
  );
});
