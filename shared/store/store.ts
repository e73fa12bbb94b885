import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { ExportRecord } from '../state/export.ts';
import type { Span } from '../state/history.ts';
import type { Taker } from '../state/resource.ts';
import type { StackRecord } from '../state/stack.ts';
import type { UploadRecord } from '../state/upload.ts';
import { BlobMemory } from './blob-memory.ts';
import { BlobStorage } from './blob-storage.ts';
import { Blobs } from './blobs.ts';
import { Cipher } from './cipher.ts';
import { DelegationRecords } from './delegations.ts';
import { Handovers } from './handovers.ts';
import { Ids, shardOf } from './ids.ts';
import { Items, type Edit, type Wiring } from './items.ts';
import { resourceFromFormat1, stackFromFormat1 } from './migrations.ts';
import { Plans } from './plans.ts';
import type { ItemKey } from './ports.ts';
import { RecordUsers } from './record-users.ts';
import { sealingFailures } from './sealed-stacks.ts';
import { StackData, type RecordMemory } from './stack-data.ts';
import type { StackPlace, StorePorts, TreeKey } from './store-ports.ts';
import { unwrapKey, wrapKey } from './tree-keys.ts';
import { Trees } from './trees.ts';
import { guardPort } from './unavailable.ts';

/** Says that an operation may be running. It is written first and removed last, so the sweep misses none. */
export interface Marker {
  readonly stackId: string;
  readonly operation: number;
  readonly at: number;
  /** Of a new top stack: the name that it may have taken. */
  readonly claims?: Pick<StackRecord, 'project' | 'name'>;
}

const MARKER_SHARDS = 8;
const DEFAULT_RETENTION_DAYS = 30;
/** Longer than any operation runs. One that is asked for later sees the owner in its plan. */
const TAKER_MILLISECONDS = 366 * 24 * 3600_000;
const CACHED_RECORD_CHARACTERS = 4 * 1024 * 1024;
const CACHED_STACKS = 500;

/** Stacks, their names and the running operations. `dataOf` leads to the rest. */
export class Store {
  readonly ids: Ids;
  readonly trees: Trees;
  readonly plans: Plans;
  readonly delegations: DelegationRecords;
  readonly handovers: Handovers;
  readonly recordUsers: RecordUsers;
  readonly retentionSeconds: number;
  readonly #ports: StorePorts;
  readonly #wiring: Wiring;
  readonly #stacks: Items<StackRecord>;
  readonly #stackIds: Items<string>;
  readonly #markers: Items<Marker>;
  readonly #spans: Items<Span>;
  readonly #uploads: Items<UploadRecord>;
  readonly #takers: Items<Taker>;
  readonly #exports: Items<ExportRecord>;
  readonly #ciphers = new LRUCache<string, Cipher>({ max: 1000 });
  readonly #data = new LRUCache<string, StackData>({ max: CACHED_STACKS });
  readonly #recordMemory: RecordMemory = {
    decoded: new LRUCache({ maxSize: CACHED_RECORD_CHARACTERS }),
    written: new WeakSet(),
  };
  readonly #blobMemory = new BlobMemory();

  constructor(
    {
      table,
      objects,
      keys,
      clock,
      random,
      events,
      compressFrom,
      retentionDays = DEFAULT_RETENTION_DAYS,
    }: StorePorts,
    /** The only cloud that format 1 knew. */
    private readonly defaultCloud = '',
  ) {
    this.retentionSeconds = Math.max(1, retentionDays) * 24 * 3600;
    this.#ports = {
      table: guardPort(table),
      objects: guardPort(objects),
      keys: guardPort(keys),
      clock,
      random,
      compressFrom,
      events: events && guardPort(events),
    };
    this.ids = new Ids(clock, random);
    this.#wiring = {
      table: this.#ports.table,
      clock,
      ids: this.ids,
      retentionSeconds: this.retentionSeconds,
    };
    this.plans = new Plans(this.#wiring);
    this.delegations = new DelegationRecords(this.#wiring);
    this.handovers = new Handovers(this.#wiring);
    this.recordUsers = new RecordUsers(this.#wiring);
    this.trees = new Trees(this.#wiring);
    this.#stacks = new Items<StackRecord>(this.#wiring, {
      wrapping: sealingFailures((stack) => this.#cipherOf(stack)),
      decoded: this.#recordMemory.decoded,
      migrate: (old) => stackFromFormat1(defaultCloud, old),
    });
    this.#stackIds = new Items(this.#wiring);
    this.#markers = new Items(this.#wiring);
    this.#spans = new Items(this.#wiring);
    this.#exports = new Items(this.#wiring);
    this.#uploads = new Items(this.#wiring);
    this.#takers = new Items(this.#wiring, { expiry: ({ at }) => at + TAKER_MILLISECONDS });
  }

  /** Comes before anything is done outside the store on the strength of what it holds. */
  async flush(): Promise<void> {
    await this.#ports.table.flush?.();
  }

  stack(id: string): Promise<StackRecord | undefined> {
    return this.#stacks.get(stackKey(id));
  }

  async changeStack(id: string, edit: Edit<StackRecord>): Promise<StackRecord | undefined> {
    const joining: Edit<StackRecord> = async (before) => {
      const after = await edit(before);
      if (!before && after?.parent) await this.trees.join(after.rootId, id);
      if (before?.handover === undefined || after === before) return after;
      await this.handovers.checkSettled(before);
      return after?.handover === before.handover ? { ...after, handover: undefined } : after;
    };
    return (await this.#stacks.change(stackKey(id), joining)).record;
  }

  /** Makes the key for a new tree, and gives it wrapped. */
  async newKey(rootId: string): Promise<string> {
    const { plain, wrapped } = await this.#ports.keys.create(rootId);
    this.#ciphers.set(rootId, this.#cipherWith(plain));
    return wrapped;
  }

  /** For a tree that is leaving for another store. */
  plainKey(tree: TreeKey): Promise<Uint8Array> {
    return unwrapKey(this.#ports.keys, this.#ports.random, tree);
  }

  /** For one that has come from another. */
  wrapKey(rootId: string, key: Uint8Array): Promise<string> {
    return wrapKey(this.#ports.keys, this.#ports.random, rootId, key);
  }

  #cipherWith(key: Uint8Array): Cipher {
    return new Cipher(key, this.#ports.random, this.#ports.compressFrom);
  }

  async #cipherOf(tree: TreeKey): Promise<Cipher> {
    const { rootId } = tree;
    let cipher = this.#ciphers.get(rootId);
    if (!cipher) this.#ciphers.set(rootId, (cipher = this.#cipherWith(await this.plainKey(tree))));
    return cipher;
  }

  async dataOf(stack: StackPlace): Promise<StackData> {
    const known = this.#data.get(stack.id);
    if (known?.isOf(stack)) return known;
    const data = new StackData(
      this.#wiring,
      stack,
      await this.blobsOf(stack),
      this.#recordMemory,
      (old) => resourceFromFormat1(this.defaultCloud, old),
      this.#ports.events,
    );
    this.#data.set(stack.id, data);
    return data;
  }

  async blobsOf(tree: TreeKey): Promise<Blobs> {
    return new Blobs(
      this.blobStorageOf(tree.rootId),
      await this.#cipherOf(tree),
      this.#ports.clock,
      this.#blobMemory,
    );
  }

  blobStorageOf(rootId: string): BlobStorage {
    return new BlobStorage(this.#wiring, this.#ports.objects, rootId);
  }

  /** Drops a deleted stack's items, its own last, so that this can be done again. */
  async forget(stack: StackRecord): Promise<void> {
    await (await this.dataOf(stack)).clear();
    if (!stack.parent) await this.recordUsers.prune(stack.project, stack.id);
    if (!stack.parent) await this.#stackIds.delete({ pk: `deleted#${stack.project}`, sk: stack.id });
    await this.#stacks.delete(stackKey(stack.id));
  }

  /** The ID that holds a name. Its stack may have been deleted a moment ago. */
  idOfName(project: string, name: string): Promise<string | undefined> {
    return this.#stackIds.get(nameKey(project, name));
  }

  /** Gives a stored top stack its name, unless a stack that is not deleted has it. */
  async claimName({ id, project, name }: StackRecord): Promise<boolean> {
    const stands = async (stackId: string | undefined): Promise<boolean> => {
      const stack = stackId === undefined ? undefined : await this.stack(stackId);
      return stack !== undefined && stack.deletedAt === undefined;
    };
    // A caller that was delayed may be asking for a stack that has since been deleted or discarded.
    const { record: holder } = await this.#stackIds.change(nameKey(project, name), async (owner) =>
      (await stands(owner)) || !(await stands(id)) ? owner : id,
    );
    return holder === id;
  }

  /** Frees a stack's name, unless another has it by now. */
  async dropName({ id, project, name }: Pick<StackRecord, 'id' | 'project' | 'name'>): Promise<void> {
    await this.#stackIds.change(nameKey(project, name), (owner) => (owner === id ? undefined : owner));
  }

  /** Moves a deleted top stack from its project's list of names to its list of deleted stacks. */
  async releaseName(stack: StackRecord): Promise<void> {
    await this.#stackIds.put({ pk: `deleted#${stack.project}`, sk: stack.id }, stack.id);
    await this.dropName(stack);
  }

  /** The IDs of a project's top stacks. */
  stackIds(project: string, which: 'names' | 'deleted'): Promise<string[]> {
    return this.#stackIds.list({ pk: `${which}#${project}` });
  }

  mark({ id, project, name, parent, operation: { number } }: StackRecord): Promise<void> {
    return this.#markers.put(markerKey(id, number), {
      stackId: id,
      operation: number,
      at: this.#ports.clock.now(),
      claims: !parent && number === 1 ? { project, name } : undefined,
    });
  }

  unmark(stackId: string, operation: number): Promise<void> {
    return this.#markers.delete(markerKey(stackId, operation));
  }

  /** Removes a marker only if it has not been written again since it was read. */
  async unmarkStale({ stackId, operation, at }: Marker): Promise<void> {
    await this.#markers.change(markerKey(stackId, operation), (marker) =>
      marker?.at === at ? undefined : marker,
    );
  }

  /** If there are more than `enough`, it may give only about that many. */
  async markers(enough?: number): Promise<Marker[]> {
    const limit = enough && 1 + Math.ceil((2 * enough) / MARKER_SHARDS);
    const shards = Array.from({ length: MARKER_SHARDS }, (_, shard) =>
      this.#markers.list({ pk: `running#${shard}`, limit }),
    );
    return (await Promise.all(shards)).flat();
  }

  tracePartition(trace: string): string {
    return `trace#${trace}`;
  }

  span(trace: string, name: string): Promise<Span | undefined> {
    return this.#spans.get({ pk: this.tracePartition(trace), sk: name });
  }

  putSpan(trace: string, span: Span): Promise<void> {
    const expiresAt = Math.floor(this.#ports.clock.now() / 1000) + this.retentionSeconds;
    return this.#spans.put({ pk: this.tracePartition(trace), sk: span.name }, span, expiresAt);
  }

  spans(trace: string): Promise<Span[]> {
    return this.#spans.list({ pk: this.tracePartition(trace) });
  }

  exports(space: string): Promise<ExportRecord[]> {
    return this.#exports.list({ pk: `exports#${space}` });
  }

  async changeExport(
    space: string,
    key: string,
    edit: Edit<ExportRecord>,
  ): Promise<ExportRecord | undefined> {
    return (await this.#exports.change({ pk: `exports#${space}`, sk: key }, edit)).record;
  }

  /** Hashed, since an ID may be long. */
  async changeTaker(project: string, type: string, id: string, edit: Edit<Taker>): Promise<void> {
    await this.#takers.change({ pk: `takers#${project}`, sk: hash('sha256', `${type} ${id}`) }, edit);
  }

  async changeUploads(
    project: string,
    name: string,
    edit: Edit<UploadRecord>,
  ): Promise<UploadRecord | undefined> {
    return (await this.#uploads.change({ pk: `uploads#${project}`, sk: name }, edit)).record;
  }
}

function stackKey(id: string): ItemKey {
  return { pk: `stack#${id}`, sk: 'stack' };
}

export function nameKey(project: string, name: string): ItemKey {
  return { pk: `names#${project}`, sk: name };
}

function markerKey(stackId: string, operation: number): ItemKey {
  return { pk: `running#${shardOf(stackId, MARKER_SHARDS)}`, sk: `${stackId}#${operation}` };
}
