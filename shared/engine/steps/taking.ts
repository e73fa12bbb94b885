// A request checks that what it would take in has no owner, but its step may come long after. So the step asks again.
import type { Taker } from '../../state/resource.ts';
import { taken } from '../planner/imports.ts';
import type { Host } from '../runtime/host.ts';
import { instancesOf, isActive } from '../runtime/resource-records.ts';
import type { Work } from './work.ts';

/** Who it is, if it has the resource or is about to. */
async function holder({ store }: Host, taker: Taker, id: string): Promise<string | undefined> {
  const stack = await store.stack(taker.stackId);
  const record = stack && (await (await store.dataOf(stack)).resource(taker.resource));
  if (!stack || !record) return undefined;
  const isAboutTo =
    !stack.operation.ended &&
    record.claims.some((claim) => claim.operation === taker.operation && isActive(claim));
  const has = instancesOf(record).some(
    ({ physicalId, inputs, pending, referenceId }) =>
      physicalId === id &&
      inputs.externalId === undefined &&
      (pending !== undefined || referenceId !== undefined),
  );
  return isAboutTo || has ? `${taker.resource} of the stack "${stack.name}"` : undefined;
}

/**
 * Of steps that would take in the same resource, it lets one through. One adoption does not hold up another, which
 * has its own check, and whose ID may be of another region.
 */
export async function reserveForTaking(
  { host, live, node, operation }: Work,
  type: string,
  id: string,
): Promise<void> {
  const { id: stackId, project } = live.stack;
  if (live.definition.location.simulated) return;
  const adopts = operation.action === 'ADOPT';
  await host.store.changeTaker(project, type, id, async (before) => {
    const isOwn = before?.stackId === stackId && before.resource === node.resource;
    const other = before && !isOwn && !(adopts && before.adopts) ? await holder(host, before, id) : undefined;
    if (other !== undefined) throw new Error(taken(id, other));
    return { stackId, resource: node.resource, operation: operation.number, adopts, at: host.clock.now() };
  });
}
