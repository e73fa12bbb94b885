// A record takes no tags, so it is ours only if its slot was empty and it still says what was written there.
import {
  fromJs,
  type ActionContext,
  type JsonObject,
  type Outcome,
  type Properties,
  type Value,
} from '../../../plugin.ts';
import { stored } from '../../common/types/actions.ts';
import { canonical, digestOf } from '../common/compare.ts';
import type { DirectPlugin } from '../common/direct-plugin.ts';
import { documentOf, isArray } from '../common/documents.ts';
import { gone } from '../common/errors.ts';
import { generatedName } from '../common/names.ts';
import {
  areInSync,
  dnsName,
  normalized,
  recordAt,
  slotOf,
  submit,
  type DnsRecord,
  type RecordChange,
  type Slot,
} from './dns-records.ts';

const POLL_SECONDS = 5;

/** On record before anything is written, so that an action that fails halfway leaks nothing. */
interface Held extends JsonObject {
  readonly slots: readonly Slot[];
  /** Of every record that it may have left in them. */
  readonly digests: readonly string[];
}

interface Sighting {
  readonly slot: Slot;
  readonly wanted: DnsRecord;
  readonly real: DnsRecord | undefined;
}

interface RecordKind {
  readonly type: string;
  /** Each with its zone. */
  recordsIn(properties: Properties): DnsRecord[];
  drift(sightings: readonly Sighting[]): Record<string, Value>;
}

function heldBy({ state }: ActionContext): Held {
  const { slots = [], digests = [] } = stored<Held>(state);
  return { slots, digests };
}

function isAmong(slots: readonly Slot[], slot: Slot): boolean {
  return slots.some((other) => canonical(other) === canonical(slot));
}

function label({ name, type, set }: Slot): string {
  return [name, type, set].join(' ').trim();
}

function newId(context: ActionContext): string {
  return generatedName(context, { longest: 128 });
}

async function look(kind: RecordKind, context: ActionContext): Promise<Sighting[]> {
  const sightings = [];
  // One at a time, since Route 53 allows an account five calls a second.
  for (const given of kind.recordsIn(context.properties)) {
    const slot = await slotOf(context, given);
    sightings.push({ slot, wanted: normalized(given), real: await recordAt(context, slot) });
  }
  return sightings;
}

/** Route 53 refuses a delete whose values are not the record's, so one that changes meanwhile is safe too. */
async function deletions(context: ActionContext, slots: readonly Slot[]): Promise<RecordChange[]> {
  const changes: RecordChange[] = [];
  for (const slot of slots) {
    const record = await recordAt(context, slot);
    if (record && heldBy(context).digests.includes(digestOf(record)))
      changes.push({ action: 'DELETE', zone: slot.zone, record });
  }
  return changes;
}

async function write(kind: RecordKind, context: ActionContext): Promise<Outcome> {
  const { progress } = context;
  if (isArray(progress)) {
    if (await areInSync(context, progress as readonly string[])) return { done: true };
    return { done: false, progress, seconds: POLL_SECONDS, reason: 'Waiting for the name servers' };
  }
  const held = heldBy(context);
  const sightings = await look(kind, context);
  for (const { slot, wanted, real } of sightings) {
    if (real && !isAmong(held.slots, slot))
      throw new Error(`The record "${label(slot)}" already exists, and this resource did not make it`);
    if (real && ![...held.digests, digestOf(wanted)].includes(digestOf(real)))
      throw new Error(
        `The record "${label(slot)}" is not as this resource left it. If it is still this stack's, delete it or put it back`,
      );
  }
  const slots = sightings.map(({ slot }) => slot);
  const digests = sightings.map(({ wanted }) => digestOf(wanted));
  if (progress === undefined) {
    const state = {
      slots: [...held.slots, ...slots.filter((slot) => !isAmong(held.slots, slot))],
      digests: [...new Set([...held.digests, ...digests])],
    };
    return {
      done: false,
      progress: 'claimed',
      seconds: 0,
      physicalId: context.physicalId ?? newId(context),
      state,
    };
  }
  const writes = sightings
    .filter(({ wanted, real }) => canonical(wanted) !== canonical(real))
    .map(({ slot, wanted, real }): RecordChange => ({
      action: real ? 'UPSERT' : 'CREATE',
      zone: slot.zone,
      record: wanted,
    }));
  const dropped = await deletions(
    context,
    held.slots.filter((slot) => !isAmong(slots, slot)),
  );
  const batches = await submit(context, [...dropped, ...writes]);
  return { done: false, progress: batches, seconds: 0, state: { slots, digests } };
}

function recordPlugin(kind: RecordKind): DirectPlugin {
  return {
    type: kind.type,
    // Cloud Control cannot make these types.
    handles: () => true,
    validate(context) {
      for (const { Name, HostedZoneId, HostedZoneName } of kind.recordsIn(context.properties)) {
        if (!HostedZoneId && !HostedZoneName)
          context.error(`the record "${Name}" needs HostedZoneId or HostedZoneName`);
      }
    },
    fixedName: (properties) =>
      canonical(
        kind
          .recordsIn(properties)
          .map(({ HostedZoneId, HostedZoneName, Name, Type, SetIdentifier }) =>
            [HostedZoneId ?? HostedZoneName, dnsName(Name), Type, SetIdentifier].join('|'),
          ),
      ),
    create: (context) => write(kind, context),
    update: (context) => write(kind, context),
    async delete(context) {
      await submit(context, await deletions(context, heldBy(context).slots));
      return { done: true };
    },
    read: async (context) => ({ done: true, drift: kind.drift(await look(kind, context)) }),
    async adopt(context) {
      const sightings = await look(kind, context);
      for (const { slot, real } of sightings) if (!real) throw gone('record', label(slot));
      const digests = sightings.map(({ wanted }) => digestOf(wanted));
      return { done: true, state: { slots: sightings.map(({ slot }) => slot), digests } };
    },
  };
}

const single = recordPlugin({
  type: 'AWS::Route53::RecordSet',
  recordsIn: (properties) => [documentOf<DnsRecord>(properties)],
  drift: (sightings) =>
    Object.fromEntries(
      sightings.flatMap(({ slot, wanted, real }) => {
        if (!real) throw gone('record', label(slot));
        return Object.keys({ ...wanted, ...real })
          .filter((key) => canonical(wanted[key]) !== canonical(real[key]))
          .map((key) => [key, fromJs(real[key])]);
      }),
    ),
});

/** Its `Ref` is its name, which records of other types and zones share. So its physical ID is made up. */
export const recordSet: DirectPlugin = {
  ...single,
  referenceId: ({ properties }) => properties.string('Name') ?? null,
  adopt: async (context) => ({ ...(await single.adopt(context)), physicalId: newId(context) }),
};

const group = recordPlugin({
  type: 'AWS::Route53::RecordSetGroup',
  recordsIn(properties) {
    const {
      RecordSets = [],
      HostedZoneId,
      HostedZoneName,
    } = documentOf<Partial<DnsRecord> & { RecordSets?: DnsRecord[] }>(properties);
    return RecordSets.map((record) =>
      record.HostedZoneId || record.HostedZoneName ? record : { ...record, HostedZoneId, HostedZoneName },
    );
  },
  drift(sightings): Record<string, Value> {
    if (sightings.every(({ wanted, real }) => canonical(wanted) === canonical(real))) return {};
    return { RecordSets: fromJs(sightings.flatMap(({ real }) => real ?? [])) };
  },
});

function withId({ physicalId }: ActionContext, outcome: Outcome): Outcome {
  return { ...outcome, attributes: { Id: outcome.physicalId ?? physicalId ?? null } };
}

export const recordSetGroup: DirectPlugin = {
  ...group,
  create: async (context) => withId(context, await group.create(context)),
  adopt: async (context) => withId(context, await group.adopt(context)),
};
