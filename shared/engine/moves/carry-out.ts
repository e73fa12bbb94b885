// A move takes two writes, to two records. So it is first written in a journal on the top stack, and every
// operation finishes the journal before it schedules: none ever sees a resource in both places.
import type { Move } from '../../environment/environment.ts';
import { retainedAfter } from '../../plan/destruction.ts';
import { stackFailure } from '../../state/failure.ts';
import type { Instance, ResourceRecord } from '../../state/resource.ts';
import type { StackRecord } from '../../state/stack.ts';
import { OpenDefinition } from '../../store/definitions.ts';
import { Diagnostics } from '../../values/diagnostics.ts';
import { changeAncestors } from '../lifecycle/ancestors.ts';
import { latestOf } from '../lifecycle/states.ts';
import { stopChild } from '../lifecycle/stop.ts';
import { transition } from '../lifecycle/transition.ts';
import type { StoredStack } from '../live/live-stack.ts';
import type { Host } from '../runtime/host.ts';
import { emptyRecord, eventFor, instancesOf, withoutBasis } from '../runtime/resource-records.ts';
import { findRelocations, movesBack, type Relocation, type Way } from './find.ts';
import { arrived, departed, kindAt, placeholder, takesArrivals } from './instances.ts';

interface Entry extends Pick<Move, 'from' | 'to'>, Way {
  readonly key: string;
  /** The keys of the instances that it has replaced. */
  readonly older: readonly string[];
  readonly stackId: string;
  /** The keys by which the top stack's resources have required it. */
  readonly known: readonly string[];
}

/** The journal has been finished by someone else. */
class Finished extends Error {}

async function movesOf({ stack, stored, data }: StoredStack): Promise<readonly Move[]> {
  const { action, undoes, stop } = stack.operation;
  if (stop) return [];
  if (action === 'UPDATE' && undoes === undefined) return stored.spec.environment.moved;
  if (undoes === undefined) return [];
  const refs = new Set([...(action === 'RESTORE' ? [] : (stack.unsettled?.movedBy ?? [])), undoes]);
  const undone = await Promise.all([...refs].map((ref) => OpenDefinition.load(data.blobs, ref)));
  return movesBack(
    undone.map(({ spec }) => spec),
    stored.spec,
  );
}

/** Called on a top stack before it is scheduled. After `changed`, its records must be read again. */
export async function settleMoves(live: StoredStack): Promise<'clear' | 'changed' | 'blocked'> {
  const { host, stack, data } = live;
  if (stack.parent) return 'clear';
  if (stack.journal) {
    await finishJournal(host, stack, stack.journal.id, await data.blobs.get<Entry[]>(stack.journal.entries));
    return 'changed';
  }
  const relocations = await findRelocations(live, await movesOf(live), new Diagnostics());
  if (relocations.length === 0) return 'clear';
  for (const { from, to } of relocations)
    if (!(await isQuiet(live, from)) || !(await isQuiet(live, to))) return 'blocked';
  const entryFor = async ({
    from,
    to,
    types,
    implementations,
    stackId,
    instance,
    older,
  }: Relocation): Promise<Entry> => {
    const { key, formerKeys = [] } = (await live.instance(from[0] ?? '')) ?? instance;
    const keys = older.map((one) => one.key);
    return {
      from,
      to,
      types,
      implementations,
      stackId,
      key: instance.key,
      older: keys,
      known: [key, instance.key, ...keys, ...formerKeys],
    };
  };
  const entries = await Promise.all(relocations.map(entryFor));
  // A later update may lack these entries, and its rollback must still find the way back.
  const movedBy = [
    ...new Set([
      ...(stack.unsettled?.movedBy ?? []),
      ...(stack.operation.action === 'UPDATE' ? [stack.definition] : []),
    ]),
  ];
  const retained = retainedAfter(stack, relocations);
  await transition(host, stack, {
    control: { retained },
    top: {
      retained,
      journal: { id: host.store.ids.hex(8), entries: await data.blobs.put(entries) },
      unsettled: { movedBy },
    },
  });
  return 'changed';
}

/** Stops what earlier operations left running in the nested stacks along a path. */
async function isQuiet(live: StoredStack, [name = '', ...rest]: readonly string[]): Promise<boolean> {
  const instance = await live.instance(name);
  const child = instance && (await live.child(instance));
  if (!child?.stack.parent) return true;
  if (child.stack.operation.ended) return rest.length === 0 || isQuiet(child, rest);
  await stopChild(
    live.host,
    child.stack.id,
    child.stack.parent.orderNumber,
    stackFailure('superseded', 'Interrupted to move a resource'),
  );
  return false;
}

type Change = (
  stack: StackRecord,
  name: string,
  edit: (record: ResourceRecord) => ResourceRecord,
) => Promise<ResourceRecord | undefined>;

async function finishJournal(
  host: Host,
  root: StackRecord,
  id: string,
  entries: readonly Entry[],
): Promise<void> {
  const { store } = host;
  // The journal is checked between a record's read and its write, which fences a handler that is running late.
  // A missing record has no revision to write against, so one is made first.
  const change: Change = async (stack, name, edit) => {
    const data = await store.dataOf(stack);
    const known = await data.changeResource(name, (record) => record ?? emptyRecord(name));
    const fenced = async (record: ResourceRecord | undefined): Promise<ResourceRecord> => {
      if (!record || (await latestOf(host, root.id)).journal?.id !== id) throw new Finished();
      await data.addEvents(record.outbox);
      return edit(record);
    };
    const { record } = await data.changeResource(name, fenced, known);
    await data.addEvents(record?.outbox ?? []);
    return record;
  };
  try {
    for (const entry of entries) await relocate(host, root, entry, change);
  } catch (error) {
    if (!(error instanceof Finished)) throw error;
    return;
  }
  await store.changeStack(root.id, (stack) =>
    stack?.journal?.id === id ? { ...stack, journal: undefined } : stack,
  );
}

async function relocate(host: Host, root: StackRecord, entry: Entry, change: Change): Promise<void> {
  const { store } = host;
  const { key, from, to } = entry;
  const [oldName = '', newName = ''] = [from.at(-1), to.at(-1)];
  const find = (record: ResourceRecord | undefined) =>
    record && instancesOf(record).find((instance) => instance.key === key);
  const source = await latestOf(host, entry.stackId);
  const origin = await (await store.dataOf(source)).resource(oldName);
  const instance = find(origin);
  if (!origin || !instance) return;
  const older = origin.retired.filter((one) => entry.older.includes(one.key));
  const moving = [instance, ...older];
  await changeAncestors(host, source, withoutBasis);
  let target = root;
  for (const [depth, name] of to.slice(0, -1).entries())
    target = await enter(host, target, name, kindAt(entry, depth), instance, change, root.operation.epoch);
  const event = eventFor(host, newName, instance, `Moved from ${from.join('/')}`);
  await change(target, newName, (record) =>
    find(record) ? record : { ...arrived(record, instance, older), outbox: [event] },
  );
  for (const { nested, physicalId } of moving) {
    if (!nested || physicalId === undefined) continue;
    const place = { stackId: target.id, resource: newName };
    await store.changeStack(physicalId, (child) =>
      child?.parent ? { ...child, parent: { ...child.parent, ...place } } : child,
    );
  }
  // Another stack may be about to take it in, and would look for its owner at the old place.
  for (const { implementation, physicalId } of moving) {
    if (physicalId === undefined) continue;
    await store.changeTaker(root.project, implementation, physicalId, (taker) =>
      taker?.stackId === source.id && taker.resource === oldName
        ? { ...taker, stackId: target.id, resource: newName, operation: undefined }
        : taker,
    );
  }
  const withFormerKeys = (one: Instance): Instance => ({
    ...one,
    formerKeys: [...new Set([...(one.formerKeys ?? []), ...entry.known])],
  });
  await change(root, to[0] ?? '', ({ current, retired, ...record }) => ({
    ...record,
    current: current && withFormerKeys(current),
    retired: retired.map((one) => (entry.older.includes(one.key) ? withFormerKeys(one) : one)),
  }));
  await change(source, oldName, (record) => departed(record, moving));
}

/** The nested stack of a resource, which is made if it is not there. With no `type`, it is there. */
async function enter(
  host: Host,
  stack: StackRecord,
  name: string,
  kind: Pick<Instance, 'type' | 'implementation'>,
  moving: Instance,
  change: Change,
  createdEpoch: number,
): Promise<StackRecord> {
  const { store, clock } = host;
  const { ids } = store;
  const nested = { name: `${stack.name}-${name}-${ids.hex(6)}`, orderNumber: 0 };
  const fresh = placeholder(
    name,
    { key: ids.hex(6), physicalId: ids.uuid(), ...kind, nested, createdEpoch },
    moving,
    clock.now(),
  );
  const record = await change(stack, name, (before) =>
    before.current &&
    (kind.type === '' || takesArrivals(before.current, kind)) &&
    before.current.key !== moving.key
      ? { ...before, current: withoutBasis(before.current) }
      : arrived(before, fresh),
  );
  const { physicalId: id = '', nested: place = nested } = record?.current ?? {};
  const moment = ids.moment();
  const { project, rootId, wrappedKey, definition } = stack;
  const empty: StackRecord = {
    id,
    name: place.name,
    project,
    rootId,
    wrappedKey,
    definition,
    vacant: true,
    depth: stack.depth + 1,
    parent: { stackId: stack.id, resource: name, orderNumber: place.orderNumber },
    shards: 1,
    action: 'INIT',
    status: 'COMPLETE',
    createdAt: moment.at,
    tags: [],
    disableRollback: true,
    operation: {
      number: 0,
      action: 'REFRESH',
      epoch: 0,
      attempt: '',
      lease: { until: 0 },
      phase: 'apply',
      started: moment,
      ended: moment,
    },
  };
  return (await store.changeStack(id, (child) => child ?? empty)) ?? empty;
}
