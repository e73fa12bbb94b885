import { Buffer } from 'node:buffer';
import { isExpected } from '../../shared/adapters/items.ts';
import {
  checkItem,
  checkKey,
  checkSetAddition,
  rangeOf,
  takePage,
  withMember,
  type Range,
} from '../../shared/adapters/table-limits.ts';
import type { Expected, Item, ItemKey, Page, Query, Table } from '../../shared/store/ports.ts';
import { compareText } from '../../shared/values/text.ts';
import { isDiskFull } from './disk-full.ts';
import { Batch } from './lmdb-batch.ts';
import { LmdbFile } from './lmdb-file.ts';
import { encodeKey, ITEM, SET, type Database, type Kind, type Stored } from './lmdb-records.ts';

/** No UTF-8 text holds this byte, so it sorts after every key with a given start. */
const PAST_ALL = Buffer.of(0xff);

/** How long a write may wait in memory if nobody asks for a flush. */
const LONGEST_DELAY_MS = 20;
/** Past this, writers wait for the disk. That bounds memory, and gives other work a turn. */
const MOST_WAITING_CHARACTERS = 1024 * 1024;
/** Deletes are short, but the file is given room for each write of a commit, and never shrinks. */
const MOST_WAITING_WRITES = 2048;
/** Kept in hand for the steps and requests that are under way when the disk fills. */
const SPARE_BYTES = 384 * 1024;

function partitionsLike(prefix: string, rest: number): { start: Buffer; end: Buffer } {
  const start = encodeKey(ITEM, prefix + ' '.repeat(rest), '').subarray(0, -rest);
  return { start, end: Buffer.concat([start, PAST_ALL]) };
}

/**
 * A write is seen at once, and reaches the disk with the next commit. Commits keep the order of the writes,
 * so a crash or a power cut leaves the table as it was at some moment since the last `flush`.
 */
export class LmdbTable implements Table {
  readonly #file: LmdbFile;
  readonly #db: Database;
  #waiting = new Batch();
  #committing: { readonly batch: Batch; readonly done: Promise<void> } | undefined;
  /** The last commit, and what has been read since. Either is likely to be read next, and here needs no decoding. */
  #committed = new Batch();
  #timer: NodeJS.Timeout | undefined;

  constructor(directory: string) {
    this.#file = new LmdbFile(directory);
    this.#db = this.#file.db;
  }

  async get(key: ItemKey): Promise<Item | undefined> {
    checkKey(key);
    const stored = this.#read(ITEM, key);
    return stored && { pk: key.pk, sk: key.sk, ...stored };
  }

  async put(item: Item, expected?: Expected): Promise<boolean> {
    checkItem(item);
    if (this.#isFull) await this.#drain();
    if (expected && !isExpected(this.#read(ITEM, item)?.revision, expected)) return false;
    const { revision, body, expiresAt } = item;
    this.#write(ITEM, item, expiresAt === undefined ? { revision, body } : { revision, body, expiresAt });
    return true;
  }

  async delete(key: ItemKey, expected?: Expected): Promise<boolean> {
    checkKey(key);
    if (this.#isFull) await this.#drain();
    if (expected && !isExpected(this.#read(ITEM, key)?.revision, expected)) return false;
    this.#write(ITEM, key, null);
    this.#write(SET, key, null);
    return true;
  }

  async addToSet(key: ItemKey, member: string, expiresAt: number): Promise<number> {
    checkSetAddition(key, member, expiresAt);
    if (this.#isFull) await this.#drain();
    const members = withMember(key, JSON.parse(this.#read(SET, key)?.body ?? '[]') as string[], member);
    this.#write(SET, key, { revision: '', body: JSON.stringify(members), expiresAt });
    return members.length;
  }

  async query(query: Query): Promise<Page> {
    const range = rangeOf(query);
    if (!range) return { items: [] };
    return takePage(this.#latestIn(range), range.limit);
  }

  async flush(): Promise<void> {
    const wanted = this.#waiting;
    if (this.#committing) await this.#committing.done;
    // Another caller may have begun to commit the same writes meanwhile.
    if (this.#waiting !== wanted) await this.#committing?.done;
    else if (wanted.characters > 0) await this.#commit();
  }

  /** Throws the system's error unless some more writes are sure to fit on the disk. */
  makeSpareRoom(): void {
    this.#file.makeRoomFor(
      [this.#waiting.size, ...(this.#committing ? [this.#committing.batch.size] : [])],
      SPARE_BYTES,
    );
  }

  /** The committed items of every partition whose key is `prefix` and `rest` more bytes. */
  *itemsWithPartitionsLike(prefix: string, rest: number): Generator<Item> {
    const { length } = encodeKey(ITEM, prefix, '');
    for (const { key, value } of this.#db.getRange(partitionsLike(prefix, rest))) {
      const pk = prefix + key.toString('utf8', length, length + rest);
      yield { pk, sk: key.toString('utf8', length + rest), ...value };
    }
  }

  async itemsLike(prefix: string, rest: number): Promise<Item[]> {
    await this.flush();
    return [...this.itemsWithPartitionsLike(prefix, rest)];
  }

  /** What follows `prefix` in each partition that has a committed item, up to `longest` bytes of it. */
  partitionsAfter(prefix: string, longest: number): string[] {
    const found = new Set<string>();
    for (let rest = 1; rest <= longest; rest++)
      for (const key of this.#db.getKeys(partitionsLike(prefix, rest))) {
        const { length } = encodeKey(ITEM, prefix, '');
        found.add(key.toString('utf8', length, length + rest));
      }
    return [...found];
  }

  /** Drops the items and sets whose time has passed, and counts them. It reads the whole table. */
  async dropExpired(nowSeconds: number): Promise<number> {
    await this.flush();
    const expired = (stored: Stored | undefined): boolean => (stored?.expiresAt ?? Infinity) < nowSeconds;
    const candidates: Buffer[] = [];
    for (const { key, value } of this.#db.getRange()) if (expired(value)) candidates.push(Buffer.from(key));
    this.#file.makeRoomFor([{ writes: candidates.length, bytes: 0 }]);
    // A commit that is already queued may renew one of them.
    const dropped = await this.#db.transaction(
      () => candidates.filter((key) => expired(this.#db.get(key)) && this.#db.removeSync(key)).length,
    );
    this.#committed = new Batch();
    return dropped;
  }

  /** Finishes the writes that were begun. */
  async close(): Promise<void> {
    try {
      await this.flush();
    } finally {
      clearTimeout(this.#timer);
      await this.#db.close();
    }
  }

  get #isFull(): boolean {
    const { characters, size } = this.#waiting;
    return characters > MOST_WAITING_CHARACTERS || size.writes > MOST_WAITING_WRITES;
  }

  /** With no room the writer goes on, so that a step can give up its claim. No new one is begun meanwhile. */
  async #drain(): Promise<void> {
    await this.flush().catch((error: unknown) => {
      if (!isDiskFull(error)) throw error;
    });
  }

  #read(kind: Kind, key: ItemKey): Stored | undefined {
    let written = this.#waiting.get(kind, key);
    if (written === undefined) written = this.#committing?.batch.get(kind, key);
    if (written === undefined) written = this.#committed.get(kind, key);
    if (written !== undefined) return written ?? undefined;
    const stored = this.#db.get(encodeKey(kind, key.pk, key.sk));
    if (this.#committed.characters > 2 * MOST_WAITING_CHARACTERS) this.#committed = new Batch();
    this.#committed.set(kind, key, stored ?? null);
    return stored;
  }

  #write(kind: Kind, key: ItemKey, stored: Stored | null): void {
    this.#waiting.set(kind, key, stored);
    // A failed commit keeps its writes, and the next flush tries again and tells its caller.
    this.#timer ??= setTimeout(() => void this.flush().catch(() => undefined), LONGEST_DELAY_MS);
  }

  #commit(): Promise<void> {
    const batch = this.#waiting;
    this.#waiting = new Batch();
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const keep = (error: unknown): never => {
      batch.absorb(this.#waiting);
      this.#waiting = batch;
      throw error;
    };
    const done = this.#file
      .commit(batch)
      .then(() => void (this.#committed = batch), keep)
      .finally(() => (this.#committing = undefined));
    this.#committing = { batch, done };
    return done;
  }

  /** What is committed, with the writes that wait laid over it. */
  *#latestIn(range: Range): Generator<Item> {
    const { pk, prefix, after, descending } = range;
    const order = (a: string, b: string): number => (descending ? compareText(b, a) : compareText(a, b));
    const written = new Map([...(this.#committing?.batch.itemsIn(pk) ?? []), ...this.#waiting.itemsIn(pk)]);
    const due: Item[] = [];
    for (const [sk, stored] of written)
      if (stored && sk.startsWith(prefix) && (after === undefined || order(sk, after) > 0))
        due.push({ pk, sk, ...stored });
    due.sort((a, b) => order(a.sk, b.sk));
    let next = 0;
    for (const item of this.#scan(range)) {
      for (let first = due[next]; first && order(first.sk, item.sk) < 0; first = due[++next]) yield first;
      if (!written.has(item.sk)) yield item;
    }
    yield* due.slice(next);
  }

  *#scan({ pk, prefix, after, descending }: Range): Generator<Item> {
    const sortKeyStart = encodeKey(ITEM, pk, '').length;
    const lowest = encodeKey(ITEM, pk, prefix);
    const highest = Buffer.concat([lowest, PAST_ALL]);
    const [first, end] = descending ? [highest, lowest] : [lowest, highest];
    const start = after === undefined ? first : encodeKey(ITEM, pk, after);
    for (const { key, value } of this.#db.getRange({ start, end, reverse: descending, inclusiveEnd: true })) {
      const sk = key.toString('utf8', sortKeyStart);
      if (sk !== after) yield { pk, sk, ...value };
    }
  }
}
