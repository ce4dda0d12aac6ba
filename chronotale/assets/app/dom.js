// Builds elements. A string is always text, so nothing from a record is ever read as HTML.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} name
 * @param {Attributes} attributes A function is a listener, as in `{ click: save }`.
 * @param {Child[]} children
 */
export function el(name, attributes = {}, ...children) {
  return filled(document.createElement(name), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} name
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(name, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name.startsWith("aria-") && typeof value === "boolean") element.setAttribute(name, String(value));
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  element.append(...children.filter(isShown));
  return element;
}

/**
 * @param {Child} child
 * @returns {child is Node | string}
 */
const isShown = (child) => Boolean(child);

// A button that is replaced while it is held down gets no click, so its parents wait until it is let go.
/** @type {Element | null} */
let held = null;
/** @type {Map<Element, Child[]>} */
const waiting = new Map();

function letGo() {
  held = null;
  for (const [element, children] of waiting) refill(element, ...children);
}

addEventListener("pointerdown", ({ target }) => {
  held = target instanceof Element ? target.closest("button") : null;
});
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(letGo));

/**
 * Replaces an element's children. The control that had the focus keeps it, with what was typed in it.
 * @param {Element} element
 * @param {Child[]} children
 */
export function refill(element, ...children) {
  if (element.contains(held)) return void waiting.set(element, children);
  waiting.delete(element);
  const old = element.contains(document.activeElement) ? document.activeElement : null;
  const nodes = children.filter(isShown).map((child) => (typeof child === "string" ? new Text(child) : child));
  // What stays is not moved, so that the browser need not lay it out again.
  for (const node of [...element.childNodes]) if (!nodes.includes(node)) node.remove();
  for (const [at, node] of nodes.entries()) {
    if (element.childNodes[at] !== node) element.insertBefore(node, element.childNodes[at] ?? null);
  }
  if (!old || old === element) return;
  const name = CSS.escape(old.getAttribute("name") ?? "");
  const heir = old.isConnected ? old : (element.querySelector(`[name="${name}"]`) ?? element.closest("[tabindex]"));
  if (heir instanceof HTMLInputElement && old instanceof HTMLInputElement && old.value !== old.defaultValue) {
    heir.value = old.value;
  }
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/**
 * @param {Attributes} attributes
 * @param {Iterable<readonly [value: string | number, name: string]>} options
 * @param {string | number | null} chosen
 */
export function select(attributes, options, chosen) {
  const isChosen = (/** @type {string | number} */ value) => String(value) === String(chosen);
  const shown = [...options].map(([value, name]) => el("option", { value, selected: isChosen(value) }, name));
  return el("select", attributes, ...shown);
}

/** @param {Record<string, string>} pairs */
export function facts(pairs) {
  const lines = Object.entries(pairs).flatMap(([name, words]) => [el("dt", {}, name), el("dd", {}, words)]);
  return el("dl", { class: "facts" }, ...lines);
}

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  const head = el("tr", {}, ...headings.map((heading) => el("th", {}, heading)));
  const body = rows.map((row) => el("tr", {}, ...row.map((cell) => el("td", {}, cell))));
  return el("table", { class: "listing small" }, el("thead", {}, head), el("tbody", {}, ...body));
}

/** @param {string} words */
export const notice = (words) => el("p", { class: "notice", role: "status" }, words);

/** @param {string} words */
export const hint = (words) => el("p", { class: "quiet small" }, words);

/**
 * Whether a key is ours to act on: it is no browser's shortcut, and nobody is typing.
 * @param {KeyboardEvent} event
 */
export function isShortcut(event) {
  const isTyping = event.target instanceof Element && event.target.closest("input, select, textarea");
  return !(isTyping || event.ctrlKey || event.metaKey || event.altKey);
}
