// What has no place on the axis: it was denied, planned, undated or someone else's.

import { ask, latest } from "../channel.js";
import { el, hint, notice, refill, table } from "../dom.js";

/** @param {import("./view.js").Page} page */
export function asidePanel(page) {
  const element = el("div", { class: "panel", tabindex: 0, role: "group", "aria-label": "Not on the axis" });
  const fetch = latest(
    () => ask("aside"),
    (/** @type {{ label: string, why: string, quote: import("../types").Quoted[] }[]} */ items) => {
      const rows = items.map(({ label, why, quote: [quoted] }) => [
        quoted ? el("button", { class: "link", click: () => page.open(quoted) }, label) : label,
        why,
      ]);
      const more = items.length < page.now.record.setAside && hint("The Table view has them all.");
      refill(element, table(["What", "Why not"], rows), more);
    },
    (error) => refill(element, notice(error.message)),
  );
  page.watch(["panel", "record"], () => page.now.panel === "aside" && fetch());
  return element;
}
