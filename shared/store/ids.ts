import type { Clock, RandomBytes } from './ports.ts';

const BYTES_DRAWN = 512;
const MOMENTS_IN_A_MILLISECOND = 0x1000;

function dashed(hex: string): string {
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

export class Ids {
  /** Of the last moment: its millisecond, and how many came before it in that. */
  #last = { at: -1, digits: '', count: 0 };
  /** A step takes a dozen IDs, and drawing them together costs no more than drawing one. */
  #unused = '';

  constructor(
    private readonly clock: Clock,
    private readonly random: RandomBytes,
  ) {}

  hex(bytes: number): string {
    if (this.#unused.length < 2 * bytes)
      this.#unused = Buffer.from(this.random(Math.max(bytes, BYTES_DRAWN))).toString('hex');
    const hex = this.#unused.slice(0, 2 * bytes);
    this.#unused = this.#unused.slice(2 * bytes);
    return hex;
  }

  uuid(): string {
    const hex = this.hex(15);
    return dashed(`${hex.slice(0, 12)}4${hex.slice(12, 15)}8${hex.slice(15)}`);
  }

  /** A version 7 UUID: it sorts by time, and after every earlier one from this process. */
  moment(): { id: string; at: number } {
    const at = Math.floor(this.clock.now());
    if (at > this.#last.at || ++this.#last.count === MOMENTS_IN_A_MILLISECOND) {
      const next = Math.max(at, this.#last.at + 1);
      this.#last = { at: next, digits: next.toString(16).padStart(12, '0'), count: 0 };
    }
    const { digits, count } = this.#last;
    return { id: dashed(`${digits}${(0x7000 + count).toString(16)}8${this.hex(8).slice(1)}`), at };
  }
}

/** Spreads names evenly, and must never change: stored items are found by it. FNV-1a. */
export function shardOf(name: string, shards: number): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < name.length; index++)
    hash = Math.imul(hash ^ name.charCodeAt(index), 0x01000193);
  return (hash >>> 8) % shards;
}
