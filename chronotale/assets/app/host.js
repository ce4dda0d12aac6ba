// Streamlit calls a component at each run of the page. This builds it only when its data has changed.

import { el } from "./dom.js";

/** @import { Host } from "./types" */

/** @type {Map<Function, { json: string, root: HTMLElement, stop: AbortController }>} */
const built = new Map();

/** @param {Host} host */
export const jsonOf = (host) => new TextDecoder().decode(host.data);

/**
 * @param {(root: HTMLElement, data: any, signal: AbortSignal) => void} build The signal ends its listeners.
 * @returns {(host: Host) => void}
 */
export function component(build) {
  return (host) => {
    const [json, old] = [jsonOf(host), built.get(build)];
    if (old?.json === json && host.parentElement.contains(old.root)) return;
    old?.stop.abort();
    old?.root.remove();
    const [root, stop] = [el("div", { class: "ours" }), new AbortController()];
    built.set(build, { json, root, stop });
    host.parentElement.append(root);
    const watcher = new ResizeObserver(() => root.isConnected || stop.abort());
    watcher.observe(root);
    stop.signal.onabort = () => watcher.disconnect();
    build(root, JSON.parse(json), stop.signal);
  };
}
