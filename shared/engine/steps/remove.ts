// Deletes one instance, or lets it go.
import { isNested } from '../../definition/resource-plugin.ts';
import type { Instance } from '../../state/records.ts';
import { checkMayDelete, undoesEpoch } from '../planner/gate.ts';
import { instancesOf } from '../runtime/resource-records.ts';
import { carryOn, drain, perform } from './actions.ts';
import { atHook } from './hooks.ts';
import { takeTurnOnly } from './stages.ts';
import { setStatus, type Work } from './work.ts';
import { deletionPolicyOf } from '../../plan/destruction.ts';
import { successorKey } from './successor.ts';

/** A clean-up node. */
export async function cleanUp(work: Work): Promise<void> {
  const { hold, node } = work;
  const instance = instancesOf(hold.record).find(({ key }) => key === node.instance);
  if (!instance) return;
  if (node.onlyLeftovers) return clearUpWithin(work, instance);
  const isReal = instance.physicalId !== undefined || instance.pending !== undefined;
  if (isReal && instance.action !== 'DELETE' && !work.operation.retain) await atHook(work, 'pre-delete');
  await deleteInstance(work, instance.key);
  const successor = instancesOf(hold.record).find(({ key }) => key === successorKey(instance.key));
  if (successor) {
    await deleteInstance(work, successor.key);
    hold.changeInstance(successor.key, () => undefined);
  }
  if (isReal && !work.operation.retain) await atHook(work, 'post-delete');
  hold.changeInstance(instance.key, () => undefined);
}

async function clearUpWithin(work: Work, { key, pending, nested }: Instance): Promise<void> {
  // An earlier operation's order may have been stopped, so it is given anew.
  if (pending?.operation === work.operation.number) return carryOn(work, key);
  if (!nested?.leftovers) return;
  takeTurnOnly(work, key);
  const stage = { action: 'UPDATE', clearsUp: true, surroundings: nested.leftovers.surroundings } as const;
  await perform(work, key, 'UPDATE', { verb: 'update', milestone: 'cleared up', quiet: true, stage });
}

export function policyOf(
  { host, hold, operation, node }: Work,
  instance: Instance,
): 'Delete' | 'Retain' | 'Snapshot' {
  const { key, inputs, implementation, createdEpoch, action } = instance;
  if (node.isShared) return 'Retain';
  // The way out of a delete that keeps failing.
  if (action === 'DELETE' && hold.record.current?.inputs.deletionPolicy === 'Retain') return 'Retain';
  const isReplaced = operation.phase === 'apply' || hold.record.current?.key !== key;
  const policy = deletionPolicyOf(inputs, host.setup.plugins.resources.get(implementation), isReplaced);
  if (policy !== 'RetainExceptOnCreate') return policy;
  return undoesEpoch(operation, createdEpoch) ? 'Delete' : 'Retain';
}

/** A cloud's update may take several calls, and to stop between two could leave a server stopped. */
function isLetGoAsItIs({ live }: Work, instance: Instance, policy: string): boolean {
  return policy === 'Retain' && instance.pending?.verb === 'update' && !live.pluginOf(instance).needsCloud;
}

function isDeleted({ action, status }: Instance): boolean {
  return action === 'DELETE' && status === 'COMPLETE';
}

/** Returns when the instance is DELETE_COMPLETE. */
export async function deleteInstance(work: Work, key: string): Promise<void> {
  const { hold, host, operation } = work;
  const { pending, nested } = hold.instance(key);
  const policy =
    operation.retain && nested ? 'Delete' : operation.retain ? 'Retain' : policyOf(work, hold.instance(key));
  if (pending?.operation === operation.number) await carryOn(work, key);
  // A nested stack's new order takes over from its last one.
  else if (pending && !nested && !operation.retain && !isLetGoAsItIs(work, hold.instance(key), policy))
    await drain(work, key, pending.verb === 'delete' || policy === 'Retain' ? 'the same' : 'deletion');

  const instance = hold.instance(key);
  if (isDeleted(instance)) return;
  if (policy === 'Retain' || instance.physicalId === undefined) {
    setStatus(work, key, 'IN_PROGRESS', undefined, 'DELETE');
    hold.changeInstance(key, (latest) => ({ ...latest, pending: undefined }));
    return setStatus(work, key, 'COMPLETE', policy === 'Retain' ? 'Retained' : undefined);
  }
  await checkMayDelete(work.live, instance);
  const milestone = `deleted ${key}`;
  if (isNested(host.pluginOf(instance))) {
    takeTurnOnly(work, key);
    return perform(work, key, 'DELETE', { verb: 'delete', milestone, stage: { action: 'DELETE' } });
  }
  const saved = `saved ${key}`;
  // One whose delete failed may have been in use ever since.
  const mayHoldData = instance.referenceId !== undefined && !instance.gone;
  if (policy === 'Snapshot' && mayHoldData && !hold.hasPassed(saved))
    await perform(work, key, 'SNAPSHOT', { verb: 'snapshot', milestone: saved });
  await perform(work, key, 'DELETE', { verb: 'delete', milestone });
}
