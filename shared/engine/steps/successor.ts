// An update that has made a new physical resource. The old one becomes an instance of its own, which waits
// for the clean-up like any that was replaced.
import { withStanding, type Instance } from '../../state/resource.ts';
import { instancesOf } from '../runtime/resource-records.ts';
import { COMPLETE, newSignalToken, type Work } from './work.ts';

/** When a clean-up sees such an update to its end, its schedule has no node for the new instance. */
export function successorKey(key: string): string {
  return `${key}+`;
}

function goesBy({ physicalId, referenceId }: Instance, id: string): boolean {
  return referenceId && 'value' in referenceId ? referenceId.value === id : physicalId === id;
}

/** Stages the new instance, which carries the pending update on, and gives its key. */
export function succeed({ host, claimed, operation }: Work, key: string, physicalId: string): string {
  const old = claimed.instance(key);
  if (goesBy(old, physicalId)) return key;
  // An update that goes back may find the resource that was there before, which must then not be deleted.
  const birth = instancesOf(claimed.record).find((other) => goesBy(other, physicalId) && !other.pending) ?? {
    key: host.store.ids.hex(6),
    createdAt: host.clock.now(),
    createdIn: operation.number,
    createdEpoch: operation.epoch,
  };
  const successor: Instance = {
    ...old,
    key: operation.phase === 'cleanup' ? successorKey(key) : birth.key,
    createdAt: birth.createdAt,
    createdIn: birth.createdIn,
    createdEpoch: birth.createdEpoch,
    physicalId,
    formerKeys: undefined,
    signalToken: old.signalToken && newSignalToken(host),
  };
  const { updateReplacePolicy } = old.pending?.inputs ?? old.inputs;
  const replaced = withStanding(
    { ...old, pending: undefined, inputs: { ...old.inputs, updateReplacePolicy } },
    COMPLETE,
  );
  claimed.stage((record) => {
    const isCurrent = record.current?.key === key;
    const others = record.retired.filter((other) => other.key !== key && other.key !== birth.key);
    const retired = [...others, replaced, ...(isCurrent ? [] : [successor])];
    return { ...record, current: isCurrent ? successor : record.current, retired };
  });
  return successor.key;
}
