// The sentences that a search finds. The rows that it finds are on the timeline.

import { ask, latest } from "../channel.js";
import { el, hint, notice, refill } from "../dom.js";
import { quote } from "./quote.js";

/** @import { Found } from "../types" */

/** @param {import("./view.js").Page} page */
export function foundPanel(page) {
  const element = el("div", { class: "panel found", tabindex: 0, role: "group", "aria-label": "Found" });
  let [panelBefore, searched] = [page.now.panel, ""];

  const search = latest(
    async () => (page.now.filter.length > 1 ? ask("search", { words: page.now.filter }) : null),
    (/** @type {Found | null} */ found) => {
      page.set({ found });
      if (!found) return refill(element);
      const also =
        found.concepts.length > 0 && hint(`This also finds other names and kinds of ${found.concepts.join(" and ")}.`);
      const more = found.count > found.quotes.length && hint(`These are the latest ${found.quotes.length}.`);
      const title =
        found.count === 1 ? "1 place in the notes" : `${found.count.toLocaleString("en")} places in the notes`;
      refill(element, el("h3", {}, title), also, ...found.quotes.map((sentence) => quote(page, sentence)), more);
    },
    (error) => refill(element, notice(error.message)),
  );
  page.watch(["filter"], () => {
    const { filter, panel, record } = page.now;
    if (filter === searched) return;
    searched = filter;
    if (panel !== "found") panelBefore = panel;
    page.set({ found: null, panel: filter && record.notes.length ? "found" : panelBefore });
    search();
  });
  return element;
}
