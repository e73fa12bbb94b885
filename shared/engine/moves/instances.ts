// What a move does to records. The operation writes this, and a plan only imagines it.
import { PROVIDER } from '../../definition/provider.ts';
import type { Instance, ResourceRecord } from '../../state/resource.ts';
import { NO_INPUTS, retire, withInstance, withoutBasis } from '../runtime/resource-records.ts';

function rehoused(instance: Instance): Instance {
  // The numbers of operations mean nothing in another stack.
  const pending = instance.pending && { ...instance.pending, operation: 0 };
  return { ...withoutBasis(instance), pending, createdIn: 0 };
}

export function arrived(
  record: ResourceRecord,
  instance: Instance,
  older: readonly Instance[] = [],
): ResourceRecord {
  return {
    ...record,
    current: rehoused(instance),
    retired: [...retire(record).retired, ...older.map(rehoused)],
  };
}

export function departed(record: ResourceRecord, instances: readonly Instance[]): ResourceRecord {
  const rest = instances.reduce((left, { key }) => withInstance(left, key, () => undefined), record);
  // Nor does a replacement that made nothing stay behind.
  return (rest.current?.physicalId ?? rest.current?.pending) === undefined ? retire(rest) : rest;
}

/** Whether things can be moved into it. */
export function takesArrivals(
  instance: Instance | undefined,
): instance is Instance & { readonly physicalId: string } {
  return (
    instance?.implementation === PROVIDER && instance.physicalId !== undefined && instance.action !== 'DELETE'
  );
}

/** An empty provider resource to move `moving` into. The update then fills it in like one whose create failed. */
export function placeholder(
  name: string,
  facts: Pick<Instance, 'key' | 'type' | 'physicalId' | 'nested' | 'createdEpoch'>,
  moving: Instance,
  now: number,
): Instance {
  return {
    ...facts,
    implementation: PROVIDER,
    action: 'CREATE',
    status: 'FAILED',
    failure: {
      code: 'superseded',
      message: 'Made to move a resource into, and not updated yet',
      path: [name],
    },
    inputs: NO_INPUTS,
    createdAt: now,
    updatedAt: now,
    createdIn: 0,
    epoch: 0,
    requires: moving.requires,
    formerKeys: [moving.key],
    attributes: new Map(),
  };
}
