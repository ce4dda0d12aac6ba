// The pane beside the timeline, and the edge by which it is widened.

import { el, refill } from "../dom.js";
import { asidePanel } from "./aside.js";
import { detailsPanel } from "./details.js";
import { foundPanel } from "./found.js";
import { notesPanel } from "./notes.js";
import { whyPanel } from "./why.js";

/** @import { PageData } from "../types" */
/** @import { Page } from "./view.js" */

const [NARROWEST, WIDEST, KEPT_AS] = [20, 70, "chronotale pane"]; // per cent of the page

/**
 * @param {Page} page
 * @param {PageData} data
 */
export function pane(page, data) {
  /** @type {Record<string, HTMLElement>} */
  const panels = {
    note: notesPanel(page, data),
    details: detailsPanel(page, data),
    risk: whyPanel(page),
    found: foundPanel(page),
    aside: asidePanel(page),
  };
  const tabs = el("div", { class: "tabs", role: "group", "aria-label": "Panel" });
  page.watch(["panel", "record", "risk", "filter"], () => {
    const { panel, record, risk, filter } = page.now;
    const names = {
      note: record.notes.length > 0 && "Notes",
      details: "Details",
      risk: risk?.canExplain && "Why this risk",
      found: filter && "Found",
      aside: record.setAside > 0 && "Not on the axis",
    };
    const buttons = Object.entries(names).map(
      ([id, name]) =>
        name && el("button", { name: id, "aria-pressed": id === panel, click: () => page.set({ panel: id }) }, name),
    );
    refill(tabs, ...buttons);
    for (const [id, element] of Object.entries(panels)) element.hidden = id !== panel;
  });
  return el("aside", { class: "pane", "aria-label": "Notes and details" }, tabs, ...Object.values(panels));
}

/** @param {HTMLElement} frame */
export function splitter(frame) {
  let share = Number(localStorage.getItem(KEPT_AS)) || 32;
  const element = el("div", {
    class: "splitter",
    role: "separator",
    tabindex: 0,
    "aria-orientation": "vertical",
    "aria-label": "Width of the pane",
  });
  const resize = (/** @type {number} */ wanted) => {
    share = Math.min(Math.max(wanted, NARROWEST), WIDEST);
    frame.style.setProperty("--pane", `${share}%`);
    element.ariaValueNow = share.toFixed();
    localStorage.setItem(KEPT_AS, share.toFixed(1));
  };
  element.onpointerdown = (event) => element.setPointerCapture(event.pointerId);
  element.onpointermove = (event) => {
    const { right, width } = frame.getBoundingClientRect();
    if (element.hasPointerCapture(event.pointerId)) resize((100 * (right - event.clientX)) / width);
  };
  element.onkeydown = ({ key }) => resize(share + (key === "ArrowLeft" ? 5 : key === "ArrowRight" ? -5 : 0));
  resize(share);
  return element;
}
