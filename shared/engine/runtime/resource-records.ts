// Reading and changing the item that holds a resource's instances, claims and latest events.
import type { Inputs } from '../../definition/inputs.ts';
import type { Claim, Instance, ResourceRecord, StackEvent } from '../../state/records.ts';
import type { Reading } from '../../store/items.ts';
import type { StackData } from '../../store/stack-data.ts';
import { EMPTY_MAP } from '../../values/values.ts';
import type { Host } from './host.ts';

export const NO_INPUTS: Inputs = {
  properties: EMPTY_MAP,
  metadata: EMPTY_MAP,
  updatePolicy: EMPTY_MAP,
  secretProperties: [],
  secretFacade: false,
};

export function emptyRecord(name: string): ResourceRecord {
  return { name, retired: [], claims: [], outbox: [], watchers: [] };
}

export function instancesOf({ current, retired }: ResourceRecord): readonly Instance[] {
  return current ? [...retired, current] : retired;
}

/** Changes one instance; `undefined` drops it. */
export function withInstance(
  record: ResourceRecord,
  key: string,
  edit: (instance: Instance) => Instance | undefined,
): ResourceRecord {
  const { current, retired } = record;
  if (current?.key === key) return { ...record, current: edit(current) };
  return {
    ...record,
    retired: retired.flatMap((instance) => (instance.key === key ? (edit(instance) ?? []) : instance)),
  };
}

/** Puts the current instance aside for the clean-up, unless nothing real can exist for it. */
export function retire(record: ResourceRecord): ResourceRecord {
  const { current, retired } = record;
  const isReal = current && (current.physicalId !== undefined || current.pending !== undefined);
  return { ...record, current: undefined, retired: isReal ? [...retired, current] : retired };
}

/** Has the next update visit its nested stack, whatever the definition. */
export function withoutBasis(instance: Instance): Instance {
  return { ...instance, nested: instance.nested && { ...instance.nested, basis: undefined } };
}

export function claimOf(
  record: ResourceRecord | undefined,
  { operation, phase, node }: Pick<Claim, 'operation' | 'phase' | 'node'>,
): Claim | undefined {
  return record?.claims.find(
    (claim) => claim.operation === operation && claim.phase === phase && claim.node === node,
  );
}

export function withClaim(record: ResourceRecord, before: Claim, after: Claim): ResourceRecord {
  return { ...record, claims: record.claims.map((claim) => (claim === before ? after : claim)) };
}

export function isActive({ state }: Claim): boolean {
  return state === 'running' || state === 'waiting';
}

export function eventFor(
  host: Host,
  resource: string,
  facts: Omit<StackEvent, 'id' | 'at' | 'resource'> & Pick<Instance, 'nested'>,
): StackEvent {
  const { type, physicalId, action, status, reason } = facts;
  return {
    ...host.store.ids.moment(),
    resource,
    type,
    physicalId,
    isNested: facts.nested && true,
    action,
    status,
    reason,
  };
}

export interface Revision {
  readonly record: ResourceRecord;
  readonly events?: readonly StackEvent[];
}

/**
 * Changes a record and then writes out its events. They travel in the record until the next change, which
 * writes them out again unless it saw that done, so that a crash loses none. `revise` gives `undefined` to
 * change nothing; `known` must come from an earlier call.
 */
export async function reviseResource(
  data: StackData,
  name: string,
  revise: (record: ResourceRecord) => Revision | undefined | Promise<Revision | undefined>,
  known?: Reading<ResourceRecord>,
): Promise<Reading<ResourceRecord>> {
  let events: readonly StackEvent[] = [];
  const edit = async (before: ResourceRecord | undefined): Promise<ResourceRecord | undefined> => {
    const revision = await revise(before ?? emptyRecord(name));
    if (before && before !== known?.record) await data.addEvents(before.outbox);
    events = revision?.events ?? [];
    if (!revision) return before;
    const { record } = revision;
    const isEmpty = instancesOf(record).length + record.claims.length + events.length === 0;
    return isEmpty ? undefined : { ...record, outbox: events };
  };
  const reading = await data.changeResource(name, edit, known);
  await data.addEvents(events);
  return reading;
}
