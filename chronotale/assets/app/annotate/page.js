// One note to correct and sign off.

import { command, saved } from "../channel.js";
import { el, notice, refill } from "../dom.js";
import { component } from "../host.js";
import { buttons, editor, listenForEditing } from "../note/editor.js";
import { OpenNote } from "../note/open_note.js";
import { noteText } from "../note/text.js";
import { go, rewrite, wholeNumber } from "../url.js";
import { disputeList } from "./disputes.js";

/** @import { Note } from "../types" */

const READ_MS = 700; // nobody has read a note in less, so an earlier sign-off was meant for the one before

export const mount = component((root, /** @type {Note} */ note, signal) => {
  const [bar, warning] = [el("div"), el("div")];
  const open = new OpenNote(note, () => refill(warning));
  const [start, end] = [wholeNumber("start"), wholeNumber("end")];
  let [shownAt, warnedAt] = [performance.now(), -1];
  open.show(note, start !== null && end !== null && start < end ? [start, end] : null);

  /** @param {boolean} isLocked */
  function lock(isLocked) {
    open.isLocked = isLocked;
    root.classList.toggle("loading", isLocked);
  }

  /** @param {string} why */
  function refuse(why) {
    lock(false);
    shownAt = performance.now();
    refill(warning, notice(`Not signed. ${why}`));
  }

  async function signOff() {
    const pressed = performance.now();
    if (open.isLocked || pressed - shownAt < READ_MS) return;
    // The keys that follow are meant for the next note. Here they would make the sign-off lapse.
    lock(true);
    await saved();
    if (open.isRefusedSince(pressed - READ_MS)) return refuse("A correction was refused just before.");
    const { revision, disputes = [] } = open.now.note;
    const count = disputes.filter(({ isOpen }) => isOpen).length;
    if (count && warnedAt !== revision) {
      warnedAt = revision;
      return refuse(`No reading is taken at ${count} of the differences. To keep them as they are, sign off again.`);
    }
    try {
      await go(await command("sign off", { note: note.key, seen: revision }));
    } catch (error) {
      lock(false);
      await open.send("note"); // so that the next try has seen what someone else changed
      refuse(/** @type {Error} */ (error).message);
    }
  }
  const actions = () => {
    const { mentions, disputes, mayEdit } = open.now.note;
    const hasRest = disputes?.some(({ isAgreed }) => isAgreed) ?? mentions.some((each) => each.type && !each.corrected);
    const [name, what] = disputes ? ["Take what the readers agree on", "take agreed"] : ["Accept the rest", "accept"];
    return [
      { name, key: "a", act: mayEdit && hasRest ? () => open.send(what) : undefined },
      { name: "Sign off", key: "s", act: mayEdit ? signOff : undefined },
    ];
  };
  open.watch(["note"], () => {
    const [controls, { signed }] = [buttons(actions()), open.now.note];
    if (signed) controls.append(el("span", { class: "badge" }, signed));
    refill(bar, controls);
  });
  open.watch(["span"], () => open.isLocked || rewrite({ start: open.now.span?.[0], end: open.now.span?.[1] }));
  listenForEditing(document, open, { more: actions, signal });
  root.append(
    el(
      "div",
      { class: "annotating" },
      noteText(open),
      el("div", {}, bar, warning, note.disputes && disputeList(open), editor(open)),
    ),
  );
});
