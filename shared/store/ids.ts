import type { Clock, RandomBytes } from './ports.ts';

const BYTES_DRAWN = 128;

function dashed(hex: string): string {
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

export class Ids {
  #lastTick = 0n;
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
    const tick = BigInt(at) << 12n;
    this.#lastTick = tick > this.#lastTick ? tick : this.#lastTick + 1n;
    const time = this.#lastTick.toString(16).padStart(15, '0');
    return { id: dashed(`${time.slice(0, 12)}7${time.slice(12)}8${this.hex(8).slice(1)}`), at };
  }
}

/** Spreads names evenly, and must never change: stored items are found by it. FNV-1a. */
export function shardOf(name: string, shards: number): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < name.length; index++)
    hash = Math.imul(hash ^ name.charCodeAt(index), 0x01000193);
  return (hash >>> 8) % shards;
}
