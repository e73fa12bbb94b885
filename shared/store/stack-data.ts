// The items that belong to one stack.
import pMap from 'p-map';
import type { Slot } from '../plan/schedule.ts';
import type { HistoryEntry, StackEvent } from '../state/history.ts';
import type { ResourceRecord } from '../state/resource.ts';
import type { SnapshotRecord } from '../state/snapshot.ts';
import type { Blobs } from './blobs.ts';
import { unversioned } from './format.ts';
import { shardOf } from './ids.ts';
import {
  allItems,
  Items,
  type Decoded,
  type Edit,
  type ItemOptions,
  type Reading,
  type Wiring,
} from './items.ts';
import type { Item, ItemKey, Query } from './ports.ts';
import type { EventSink, StackPlace } from './store-ports.ts';

/** A write to a set costs its whole size, so a wide sync point is a tree of small sets. */
const SLOTS_IN_A_SET = 64;
/** In an operation that lasts longer, the watchdog starts what an expired set would have. */
const SYNC_POINT_SECONDS = 24 * 3600;
const PARALLEL_DELETES = 32;

/** What one process's `StackData` share. */
export interface RecordMemory {
  readonly decoded: Decoded;
  /** The events that it has seen written out. */
  readonly written: WeakSet<StackEvent>;
}

/** Apart from claims and events, which a checkpoint leaves out. */
function holdsTheSame(before: ResourceRecord | undefined, after: ResourceRecord | undefined): boolean {
  const partsOf = ({ current, retired = [], watchers = [] }: Partial<ResourceRecord> = {}): unknown[] => [
    current,
    ...retired,
    ...watchers,
  ];
  const [old, next] = [partsOf(before), partsOf(after)];
  return old.length === next.length && old.every((part, index) => part === next[index]);
}

export class StackData {
  readonly #resources: Items<ResourceRecord>;
  readonly #events: Items<StackEvent>;
  readonly #snapshots: Items<SnapshotRecord>;
  readonly #history: Items<HistoryEntry>;
  readonly #loose: Items<string>;
  /** By shard. */
  readonly #partitions: Record<'resources' | 'events', readonly string[]>;

  constructor(
    private readonly wiring: Wiring,
    private readonly stack: StackPlace,
    readonly blobs: Blobs,
    private readonly memory: RecordMemory,
    migrate: ItemOptions<ResourceRecord>['migrate'],
    private readonly sink?: EventSink,
  ) {
    const sharded = (kind: string): string[] =>
      Array.from({ length: stack.shards }, (_, shard) => `${kind}#${stack.id}#${shard}`);
    this.#partitions = { resources: sharded('resources'), events: sharded('events') };
    this.#resources = new Items(wiring, { wrapping: blobs, decoded: memory.decoded, migrate });
    this.#events = new Items(wiring, { wrapping: blobs, decoded: memory.decoded });
    this.#snapshots = new Items(wiring);
    this.#loose = new Items(wiring);
    this.#history = new Items(wiring, { expiry: ({ expiresAt }) => expiresAt });
  }

  /** A nested stack may be renamed, and an ID that is only reserved may be planned with another template. */
  isOf({ id, project, name, rootId, wrappedKey, shards }: StackPlace): boolean {
    const own = this.stack;
    const isInTree = id === own.id && rootId === own.rootId && wrappedKey === own.wrappedKey;
    return isInTree && project === own.project && name === own.name && shards === own.shards;
  }

  resource(name: string): Promise<ResourceRecord | undefined> {
    return this.#resources.get(this.#resourceKey(name));
  }

  async resources(): Promise<ResourceRecord[]> {
    return (await Promise.all(this.#partitions.resources.map((pk) => this.#resources.list({ pk })))).flat();
  }

  /** A change that no schedule accounts for is noted first, since a checkpoint would miss it. */
  changeResource(
    name: string,
    edit: Edit<ResourceRecord>,
    known?: Reading<ResourceRecord>,
    isScheduled = false,
  ): Promise<Reading<ResourceRecord>> {
    const noting: Edit<ResourceRecord> = async (before) => {
      const after = await edit(before);
      if (!holdsTheSame(before, after)) await this.#loose.put({ pk: this.#loosePartition(), sk: name }, name);
      return after;
    };
    return this.#resources.change(this.#resourceKey(name), isScheduled ? edit : noting, known);
  }

  /** Those that anything but their own step has ever changed, such as a signal or a move. */
  looseResources(): Promise<string[]> {
    return this.#loose.list({ pk: this.#loosePartition() });
  }

  #loosePartition(): string {
    return `loose#${this.stack.id}`;
  }

  /** Writing an event again changes nothing. Those that `mayBeStored` are looked for first, which costs less. */
  async addEvents(events: readonly StackEvent[], mayBeStored = false): Promise<void> {
    const { written } = this.memory;
    const due = events.filter((event) => !written.has(event));
    if (due.length === 0) return;
    // An event is published before it is written, so one that is stored need not be published again.
    const fresh = this.sink || mayBeStored ? await this.#unstored(due) : due;
    if (fresh.length > 0) await this.sink?.publish(this.stack, fresh);
    const expiry = ({ at }: StackEvent): number => Math.floor(at / 1000) + this.wiring.retentionSeconds;
    await Promise.all(fresh.map((event) => this.#events.put(this.#eventKey(event), event, expiry(event))));
    for (const event of due) written.add(event);
  }

  async #unstored(events: readonly StackEvent[]): Promise<readonly StackEvent[]> {
    const stored = await Promise.all(events.map((event) => this.wiring.table.get(this.#eventKey(event))));
    return events.filter((_, index) => !stored[index]);
  }

  async hasEvent(id: string, resource: string): Promise<boolean> {
    return (await this.wiring.table.get(this.#eventKey({ id, resource }))) !== undefined;
  }

  #eventKey({ id, resource = '' }: Pick<StackEvent, 'id' | 'resource'>): ItemKey {
    return { pk: this.#partition('events', resource), sk: id };
  }

  /** Oldest first, unless `descending`. */
  async events(
    query: Pick<Query, 'after' | 'descending' | 'limit'> = {},
    resource?: string,
  ): Promise<StackEvent[]> {
    const partitions =
      resource === undefined ? this.#partitions.events : [this.#partition('events', resource)];
    const limit = resource === undefined ? query.limit : undefined;
    const found = await Promise.all(partitions.map((pk) => this.#events.list({ ...query, pk, limit })));
    const events = found.flat().filter((event) => resource === undefined || event.resource === resource);
    return events.sort((a, b) => (a.id < b.id === !query.descending ? -1 : 1)).slice(0, query.limit);
  }

  /** Takes a slot at a sync point, and tells whether all its slots are now taken. Arriving twice is harmless. */
  async arrive(point: string, { slot, of }: Slot): Promise<boolean> {
    if (of === 1) return true;
    const set = Math.floor(slot / SLOTS_IN_A_SET);
    const expiresAt = Math.floor(this.wiring.clock.now() / 1000) + SYNC_POINT_SECONDS;
    const key = { pk: `sync#${this.stack.id}#${point}#${set}`, sk: 'set' };
    const taken = await this.wiring.table.addToSet(key, String(slot), expiresAt);
    if (taken < Math.min(SLOTS_IN_A_SET, of - set * SLOTS_IN_A_SET)) return false;
    return this.arrive(`${point}^`, { slot: set, of: Math.ceil(of / SLOTS_IN_A_SET) });
  }

  snapshot(id: string): Promise<SnapshotRecord | undefined> {
    return this.#snapshots.get(this.#snapshotKey(id));
  }

  snapshots(): Promise<SnapshotRecord[]> {
    return this.#snapshots.list({ pk: this.#snapshotKey('').pk });
  }

  async changeSnapshot(id: string, edit: Edit<SnapshotRecord>): Promise<void> {
    await this.#snapshots.change(this.#snapshotKey(id), edit);
  }

  /** A writer that was held up may bring an operation as it was before its end. */
  async addToHistory(entry: HistoryEntry): Promise<void> {
    const key = { pk: this.#historyPartition(), sk: String(entry.number).padStart(10, '0') };
    await this.#history.change(key, (stored) => (stored?.endedAt === undefined ? entry : stored), {});
  }

  /** Oldest first. */
  async history(): Promise<HistoryEntry[]> {
    const entries = await this.#history.list({ pk: this.#historyPartition() });
    return entries.filter(({ expiresAt }) => expiresAt > this.wiring.clock.now());
  }

  #historyPartition(): string {
    return `history#${this.stack.id}`;
  }

  /** Its resources, snapshots and history, as text to look for references in. */
  async texts(): Promise<string[]> {
    const [resources, snapshots] = await Promise.all([
      this.#itemsIn(this.#partitions.resources),
      this.#itemsIn([this.#snapshotKey('').pk]),
    ]);
    return [
      ...resources.map(({ body }) => this.blobs.revealed(unversioned(body))),
      ...snapshots.map(({ body }) => body),
      ...(await this.history()).map((entry) => JSON.stringify(entry)),
    ];
  }

  /** All that its items lie in. */
  partitions(): string[] {
    return [
      ...this.#partitions.resources,
      ...this.#partitions.events,
      this.#snapshotKey('').pk,
      this.#historyPartition(),
      this.#loosePartition(),
    ];
  }

  async clear(): Promise<void> {
    const items = await this.#itemsIn(this.partitions());
    await pMap(items, (item) => this.wiring.table.delete(item), { concurrency: PARALLEL_DELETES });
  }

  async #itemsIn(partitions: readonly string[]): Promise<Item[]> {
    return (await Promise.all(partitions.map((pk) => allItems(this.wiring.table, { pk })))).flat();
  }

  #snapshotKey(id: string): ItemKey {
    return { pk: `snapshots#${this.stack.id}`, sk: id };
  }

  #resourceKey(name: string): ItemKey {
    return { pk: this.#partition('resources', name), sk: name };
  }

  #partition(kind: 'resources' | 'events', name: string): string {
    return this.#partitions[kind][shardOf(name, this.stack.shards)] ?? '';
  }
}
