// Each view has a URL. Moving within a page rewrites it, and only going to another view adds to the history.

import { saved } from "./channel.js";

/** @typedef {Record<string, string | number | null | undefined>} Changes */

/** @param {string} name Of several values the last counts, as it does on the server. */
export const parameter = (name) => new URLSearchParams(location.search).getAll(name).at(-1) ?? "";

/** @param {string} name */
export const wholeNumber = (name) => (/^\d{1,15}$/.test(parameter(name)) ? Number(parameter(name)) : null);

/** @param {string} name */
export function instant(name) {
  const text = parameter(name).replace(" ", "T");
  const time = Date.parse(text.includes("T") ? `${text}Z` : text);
  return Number.isNaN(time) ? null : time / 1000;
}

/** @param {number | null} time */
export const iso = (time) => (time === null ? null : new Date(Math.round(time) * 1000).toISOString().slice(0, 19));

/** @param {Changes} changes An empty value takes a parameter out. */
export function changed(changes) {
  const parameters = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) {
    if (value == null || value === "") parameters.delete(name);
    else parameters.set(name, String(value));
  }
  return `./?${parameters}`;
}

/** @param {Changes} changes */
export const rewrite = (changes) => history.replaceState(history.state, "", changed(changes));

/**
 * Opens another view without loading the app again. Streamlit runs the page for it as it does on Back.
 * @param {string} address
 */
export async function go(address) {
  await saved();
  history.pushState({}, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}
