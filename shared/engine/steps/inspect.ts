// A cloud resource may hold data, so a failure after its create is no reason to replace it. It is read
// instead, and the update goes on from what is really there.
import { isInDoubt, isReadable } from '../../plan/decide.ts';
import { carryOn, perform } from './actions.ts';
import { Failed } from './interruptions.ts';
import type { Work } from './work.ts';

export const INSPECTED = 'inspected';

export async function inspectIfInDoubt(work: Work): Promise<void> {
  const { claimed, host, operation } = work;
  const { current } = claimed.record;
  const plugin = current && host.setup.plugins.resources.get(current.implementation);
  if (!current || !plugin) return;
  const { key, pending } = current;
  try {
    if (pending?.operation === operation.number) await carryOn(work, key);
    else if (!pending && isInDoubt(current, plugin) && isReadable(plugin))
      await perform(work, key, 'CHECK', { verb: 'read', milestone: INSPECTED });
  } catch (error) {
    // Drift, or a resource that is gone, is an answer.
    const { intact, unhealthy } = claimed.instance(key);
    if (!(error instanceof Failed) || !(intact || unhealthy)) throw error;
  }
}
