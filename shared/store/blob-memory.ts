// What one process remembers of stored content, for all its trees.
import { LRUCache } from 'lru-cache';
import type { BlobRef } from '../state/common.ts';
import { IN_TABLE } from './blob-storage.ts';

interface Cached {
  /** Two trees' references differ, as their keys do. Even so, neither may be given the other's content. */
  readonly rootId: string;
  readonly content: unknown;
  readonly writtenAt?: number;
}

const OBJECT_CHARACTERS = 32 * 1024 * 1024;
const TABLE_CHARACTERS = 8 * 1024 * 1024;
/** Each nested stack has a few of these, which take far more memory than their text, and are quickly read again. */
const MOST_FROM_TABLE = 2000;
const CHARACTERS_OF_AN_ENTRY = 200;

export class BlobMemory {
  readonly #fromObjects = new LRUCache<BlobRef, Cached>({ maxSize: OBJECT_CHARACTERS });
  readonly #fromTable = new LRUCache<BlobRef, Cached>({ max: MOST_FROM_TABLE, maxSize: TABLE_CHARACTERS });
  readonly #underWay = new Map<string, Promise<unknown>>();

  get(rootId: string, ref: BlobRef): Cached | undefined {
    const cached = this.#cacheOf(ref).get(ref);
    return cached?.rootId === rootId ? cached : undefined;
  }

  set(ref: BlobRef, cached: Cached, characters: number): void {
    this.#cacheOf(ref).set(ref, cached, { size: characters + CHARACTERS_OF_AN_ENTRY });
  }

  /** A thousand steps of one group ask for the same content at once. */
  once(task: string, work: () => Promise<unknown>): Promise<unknown> {
    let running = this.#underWay.get(task);
    if (!running) this.#underWay.set(task, (running = work().finally(() => this.#underWay.delete(task))));
    return running;
  }

  #cacheOf(ref: BlobRef): LRUCache<BlobRef, Cached> {
    return ref.startsWith(IN_TABLE) ? this.#fromTable : this.#fromObjects;
  }
}
