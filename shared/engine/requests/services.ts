import type { Collections } from '../../definition/collection.ts';
import { checkMaySteer } from '../lifecycle/delegations.ts';
import { collectionsOf } from '../runtime/collections.ts';
import { Host } from '../runtime/host.ts';
import { wakeResource } from '../runtime/wake.ts';

/** What plugins' records need when they are changed from outside a stack. */
export interface ProjectServices extends Collections {
  uuid(): string;
  now(): number;
  /** Refuses a caller with fewer rights than the stack is worked on with. */
  checkMaySteer(stackId: string): Promise<void>;
  /** Has the steps of a resource look again. */
  wake(owner: { readonly stackId: string; readonly resource: string } | undefined): Promise<void>;
}

export function servicesOf(host: Host, project: string): ProjectServices {
  const { store, clock } = host;
  return {
    ...collectionsOf(host, project),
    uuid: () => store.ids.uuid(),
    now: () => clock.now(),
    checkMaySteer: (stackId) => checkMaySteer(host, stackId),
    async wake(owner) {
      const stack = owner && (await store.stack(owner.stackId));
      if (stack) await wakeResource(host, await store.dataOf(stack), owner.resource);
    },
  };
}
