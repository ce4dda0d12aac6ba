// Asks the server. Requests go in order, one batch at a time, and are sent again until they are answered.

import { jsonOf } from "./host.js";

/** @import { Host } from "./types" */
/** @typedef {{ request: object, resolve: (answer: any) => void, reject: (error: Error) => void }} Waiting */

const RESEND_MS = 4000;
const prefix = crypto.getRandomValues(new Uint32Array(2)).join("");

/** @type {Map<string, Waiting>} */
const waiting = new Map();
/** @type {Host | undefined} */
let host;
/** @type {string[]} */
let inFlight = [];
let [count, attempt, timer] = [0, 0, 0];

/**
 * @param {string} what
 * @param {object} body
 * @returns {Promise<any>}
 */
export function ask(what, body = {}) {
  const id = `${prefix}-${++count}`;
  return new Promise((resolve, reject) => {
    waiting.set(id, { request: { ...body, id, ask: what }, resolve, reject });
    queueMicrotask(() => inFlight.length || send());
  });
}

/**
 * A request that writes. Its id makes a repeat do nothing.
 * @param {string} what
 * @param {object} body
 */
export const command = (what, body) => ask(what, { ...body, writes: true });

/**
 * For what is asked again at each key or move: only the last of those that pile up is sent.
 * @template T
 * @param {() => Promise<T>} request
 * @param {(answer: T) => void} use
 * @param {(error: Error) => void} fail
 */
export function latest(request, use, fail) {
  let [isBusy, isStale] = [false, false];
  return async function again() {
    isStale = isBusy;
    if (isBusy) return;
    isBusy = true;
    await request().then((answer) => isStale || use(answer), fail);
    isBusy = false;
    if (isStale) await again();
  };
}

const isWriting = () => [...waiting.values()].some(({ request }) => "writes" in request);

/** Resolves once each command has its reply. Requests are answered in order, so any later one shows that. */
export const saved = () => (isWriting() ? ask("nothing").catch(() => {}) : Promise.resolve());

function send() {
  clearTimeout(timer);
  if (!host || !waiting.size) return;
  inFlight = [...waiting.keys()];
  attempt += 1; // Streamlit passes on only a value that has changed
  host.setTriggerValue(
    "asked",
    [...waiting.values()].map(({ request }) => ({ ...request, attempt })),
  );
  timer = window.setTimeout(send, RESEND_MS);
}

/** @param {Host} mounted */
export function mount(mounted) {
  host = mounted;
  for (const [id, { answer, error }] of Object.entries(JSON.parse(jsonOf(mounted)))) {
    const asker = waiting.get(id);
    waiting.delete(id);
    if (error) asker?.reject(new Error(error));
    else asker?.resolve(answer);
  }
  inFlight = inFlight.filter((id) => waiting.has(id));
  if (!inFlight.length) send();
}

addEventListener("beforeunload", (event) => isWriting() && event.preventDefault());
