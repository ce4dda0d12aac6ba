// Makes the app's own links open at once.

import { jsonOf } from "./host.js";
import { go } from "./url.js";

document.addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest('a[href^="./?"]');
  if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(link.getAttribute("href") ?? "");
});

/** @param {import("./types").Host} host */
export function mount(host) {
  // The timeline's scripts load while the server reads the record.
  if (JSON.parse(jsonOf(host)).preload) import("./patient/page.js");
}
