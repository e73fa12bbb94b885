import { missingResource, Refusal } from '../../protocol/refusal.ts';
import { shortened } from '../../state/failure.ts';
import { withStanding } from '../../state/resource.ts';
import { amend, changeAncestors } from '../lifecycle/ancestors.ts';
import type { StoredStack } from '../live/live-stack.ts';
import { eventFor, reviseResource, withoutBasis } from '../runtime/resource-records.ts';

/** A resource that is marked unhealthy is replaced by the next update. */
export async function markUnhealthy(
  live: StoredStack,
  nameOrId: string,
  unhealthy: boolean,
  reason?: string,
): Promise<void> {
  const { host, data, stack } = live;
  const records = await live.records();
  const name = records.get(nameOrId)?.current
    ? nameOrId
    : [...records.values()].find(({ current }) => current?.physicalId === nameOrId)?.name;
  if (name === undefined) throw missingResource(stack, nameOrId);
  await amend(host, stack);
  // First, so that no crash can leave a mark that the next update would pass by.
  if (unhealthy) await changeAncestors(host, stack, withoutBasis);
  await reviseResource(data, name, (record) => {
    const { current } = record;
    if (!current) throw missingResource(stack, nameOrId);
    if (current.pending || current.action === 'DELETE' || current.physicalId === undefined) {
      throw new Refusal(
        'not-supported',
        `Resource "${name}" cannot be marked while it is ${current.action}_${current.status}`,
      );
    }
    if (!unhealthy && !(current.action === 'CHECK' && current.status === 'FAILED')) return undefined;
    const message = shortened(reason ?? 'state changed by resource_mark_unhealthy api');
    const marked = withStanding(
      { ...current, unhealthy: unhealthy || undefined, action: 'CHECK', updatedAt: host.clock.now() },
      unhealthy
        ? { status: 'FAILED', failure: { code: 'unhealthy', message, path: [name] } }
        : { status: 'COMPLETE', reason: message },
    );
    return { record: { ...record, current: marked }, events: [eventFor(host, name, marked)] };
  });
  // Again, for a plan that was made meanwhile.
  await amend(host, stack);
}
