import { LRUCache } from 'lru-cache';

/** Of the keys, in characters. */
const LIMITS = { max: 500, maxSize: 2 * 1024 * 1024 };

/**
 * Keeps what was compiled until the collector wants the room. A short text can compile to a great deal, through YAML's
 * aliases, so no count of entries or characters would bound it.
 */
export class WeakCache<T extends object> {
  readonly #entries = new LRUCache<string, WeakRef<T>>(LIMITS);

  get(key: string): T | undefined {
    return this.#entries.get(key)?.deref();
  }

  set(key: string, value: T): void {
    this.#entries.set(key, new WeakRef(value), { size: key.length });
  }
}
