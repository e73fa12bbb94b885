// Writes that wait in memory to share one LMDB commit. Only the last write to each key is kept.
import { Buffer } from 'node:buffer';
import { asBinary, type RootDatabase } from 'lmdb';
import type { ItemKey } from '../../shared/store/ports.ts';
import { messageOf } from '../../shared/values/diagnostics.ts';
import { encodeKey, ITEM, SET, valueBytes, writeValue, type Kind, type Stored } from './lmdb-records.ts';

/** `null` is a delete. */
type Partition = Map<string, Stored | null>;

export class Batch {
  readonly #partitions: Record<Kind, Map<string, Partition>> = { [ITEM]: new Map(), [SET]: new Map() };
  /** Of every write so far, replaced ones too. */
  characters = 0;
  /** Of those that a commit would make. */
  readonly size = { writes: 0, bytes: 0 };

  get(kind: Kind, { pk, sk }: ItemKey): Stored | null | undefined {
    return this.#partitions[kind].get(pk)?.get(sk);
  }

  set(kind: Kind, { pk, sk }: ItemKey, stored: Stored | null): void {
    let partition = this.#partitions[kind].get(pk);
    if (!partition) this.#partitions[kind].set(pk, (partition = new Map<string, Stored | null>()));
    const replaced = partition.get(sk);
    if (replaced === undefined) {
      this.size.writes++;
      this.size.bytes += Buffer.byteLength(pk + sk);
    }
    this.size.bytes += (stored ? valueBytes(stored) : 0) - (replaced ? valueBytes(replaced) : 0);
    partition.set(sk, stored);
    this.characters += pk.length + sk.length + (stored?.body.length ?? 0);
  }

  /** By sort key. */
  itemsIn(pk: string): Iterable<[string, Stored | null]> {
    return this.#partitions[ITEM].get(pk) ?? [];
  }

  /** Takes on the writes of a later batch. */
  absorb(later: Batch): void {
    later.#forEach((kind, pk, sk, stored) => this.set(kind, { pk, sk }, stored));
  }

  /** All or none. Resolves once they are on the disk. */
  async commitTo(db: RootDatabase<unknown, Buffer>): Promise<void> {
    const values = Buffer.allocUnsafe(this.size.bytes);
    let end = 0;
    const committed = db.batch(() =>
      this.#forEach((kind, pk, sk, stored) => {
        const key = encodeKey(kind, pk, sk);
        if (!stored) return void db.remove(key);
        const start = end;
        end = writeValue(stored, values, start);
        void db.put(key, asBinary(values.subarray(start, end)));
      }),
    );
    await committed.catch(async (error: Error & { commitError?: Promise<never> }) => {
      const cause: unknown = (await error.commitError?.catch((reason: unknown) => reason)) ?? error;
      throw new Error(`The table could not be written: ${messageOf(cause)}`, { cause });
    });
    await db.flushed;
  }

  #forEach(visit: (kind: Kind, pk: string, sk: string, stored: Stored | null) => void): void {
    for (const kind of [ITEM, SET] as const)
      this.#partitions[kind].forEach((partition, pk) =>
        partition.forEach((stored, sk) => visit(kind, pk, sk, stored)),
      );
  }
}
