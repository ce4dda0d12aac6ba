// A set of values that tells those who watch them when they change.

/** @template {object} T */
export class State {
  /** @type {[keys: (keyof T)[], react: () => void][]} */
  #watchers = [];
  /** @type {Set<keyof T>} */
  #changed = new Set();

  /** @param {T} now */
  constructor(now) {
    this.now = now;
  }

  /** @param {Partial<T>} changes Those that are made together are told together. */
  set(changes) {
    for (const key of /** @type {(keyof T)[]} */ (Object.keys(changes))) {
      if (changes[key] === this.now[key]) continue;
      if (!this.#changed.size) queueMicrotask(() => this.#tell());
      this.#changed.add(key);
    }
    Object.assign(this.now, changes);
  }

  /**
   * @param {(keyof T)[]} keys
   * @param {() => void} react It is also called at once.
   */
  watch(keys, react) {
    this.#watchers.push([keys, react]);
    react();
  }

  #tell() {
    const changed = this.#changed;
    this.#changed = new Set();
    for (const [keys, react] of this.#watchers) if (keys.some((key) => changed.has(key))) react();
  }
}

/**
 * @param {Set<string>} set
 * @param {string} member
 */
export function toggled(set, member) {
  const next = new Set(set);
  if (!next.delete(member)) next.add(member);
  return next;
}
