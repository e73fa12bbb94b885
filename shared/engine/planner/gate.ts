// Holds an operation that has an approval to it. An update destroys only what its plan showed, and its
// rollback only what the update made. An operation with no approval is not held to any.
import type { Obsolete } from '../../plan/cleanup.ts';
import { CodedError } from '../../state/failure.ts';
import type { Operation } from '../../state/operation.ts';
import type { Instance, Scope } from '../../state/resource.ts';
import type { StoredStack } from '../live/live-stack.ts';
import { instancesOf } from '../runtime/resource-records.ts';
import { GRANTS } from './approval.ts';

export function isApprovedRollback({ approved, inRollback }: Operation): boolean {
  return approved !== undefined && inRollback === true;
}

/** Whether the operation is a rollback of the one with that epoch. */
export function undoesEpoch({ inRollback, epoch }: Operation, other: number | undefined): boolean {
  return inRollback === true && other === epoch - 1;
}

async function allows(
  { stack, data }: StoredStack,
  instance: Instance,
  ...grants: string[]
): Promise<boolean> {
  const { operation } = stack;
  const { approved, epoch, inRollback } = operation;
  const { key, createdEpoch, physicalId } = instance;
  // What the update itself has made is its own to undo, as a rolling update does with its spare members.
  if (approved === undefined || physicalId === undefined || createdEpoch === epoch) return true;
  if (undoesEpoch(operation, createdEpoch)) return true;
  // Only one that was never made in full, or is gone, has nothing to lose.
  const wasWhole = instance.referenceId !== undefined || instance.action === 'ADOPT';
  if (inRollback && wasWhole && !instance.gone) return false;
  const granted = await data.blobs.get<Map<string, true>>(approved);
  return [GRANTS.destroy(key), ...grants].some((grant) => granted.has(grant));
}

export function notApproved({ stack }: StoredStack, deed: string): Error {
  return new CodedError(
    'not-approved',
    stack.operation.inRollback
      ? `${deed}, and a rollback destroys only what the failed update made. Update the stack to go on`
      : `${deed}, which the approved plan did not show. Plan again`,
  );
}

export function mayReplace(live: StoredStack, instance: Instance): Promise<boolean> {
  return allows(live, instance, GRANTS.replace(instance.key));
}

export async function checkMayReplace(live: StoredStack, instance: Instance): Promise<void> {
  if (!(await mayReplace(live, instance))) throw notApproved(live, 'It would have to be replaced');
}

export async function checkMayDelete(live: StoredStack, instance: Instance): Promise<void> {
  if (!(await allows(live, instance))) throw notApproved(live, 'It would have to be destroyed');
}

export async function checkMayDestroyParts(
  live: StoredStack,
  instance: Instance,
  parts: readonly string[],
): Promise<void> {
  const { key, added } = instance;
  const own = undoesEpoch(live.stack.operation, added?.epoch) ? added?.parts : undefined;
  for (const part of parts) {
    if (!own?.includes(part) && !(await allows(live, instance, GRANTS.anyPart(key), GRANTS.part(key, part))))
      throw notApproved(live, `That would destroy ${part}`);
  }
}

export async function scopeIn({ stack, data }: StoredStack): Promise<Scope | undefined> {
  const { scope } = stack.operation;
  return scope === undefined ? undefined : data.blobs.get<Scope>(scope);
}

/** A batch, a signal or the rollback of an approved update leaves what it may not delete for later. */
export async function withinApproval(live: StoredStack, obsolete: Obsolete[]): Promise<Obsolete[]> {
  const { operation } = live.stack;
  const scope = await scopeIn(live);
  if (scope) return obsolete.filter(({ resource }) => scope.get(resource) === 'open');
  if (!isApprovedRollback(operation) || operation.action === 'DELETE') return obsolete;
  const keys = new Set(obsolete.flatMap(({ instance, onlyLeftovers }) => (onlyLeftovers ? [] : instance)));
  const instances = [...(await live.records()).values()]
    .flatMap(instancesOf)
    .filter(({ key }) => keys.has(key));
  const byKey = new Map(
    instances.flatMap((instance) =>
      [instance.key, ...(instance.formerKeys ?? [])].map((key) => [key, instance]),
    ),
  );
  const spared = new Set<Instance>();
  for (const instance of instances) if (!(await allows(live, instance))) spared.add(instance);
  // What those stand on stays too.
  for (const { requires } of spared) {
    for (const required of requires.flatMap(({ instance = '' }) => byKey.get(instance) ?? []))
      spared.add(required);
  }
  for (const { key } of spared) keys.delete(key);
  return obsolete.filter(({ instance, onlyLeftovers }) => onlyLeftovers || keys.has(instance));
}
