// Suspend, resume, check and snapshot: actions that change no definition.
import type { Instance, Verb } from '../../state/resource.ts';
import { carryOn, perform } from './actions.ts';
import { countOrder } from './stages.ts';
import { failed, type Work } from './work.ts';

const VISITED = 'visited';
const VERBS = {
  SUSPEND: 'suspend',
  RESUME: 'resume',
  CHECK: 'read',
  SNAPSHOT: 'snapshot',
} as const satisfies Record<string, Verb>;

export type Visit = keyof typeof VERBS;

export function isVisit(action: string): action is Visit {
  return Object.hasOwn(VERBS, action);
}

/** A new status would make the next update forget what it has to mend. */
function needsUpdate({ action, status, pending }: Instance, visit: Visit): boolean {
  if (pending) return !isVisit(action) || pending.quiet === true;
  if (status === 'COMPLETE') return action === 'DELETE';
  return action === 'CHECK' ? visit !== 'CHECK' : !isVisit(action);
}

export async function visit(work: Work, action: Visit): Promise<void> {
  const { claimed, operation } = work;
  const { current } = claimed.record;
  if (claimed.hasPassed(VISITED)) return;
  if (current?.physicalId === undefined)
    throw failed(work, 'refused', 'It has not been created. Update the stack first');
  const { key, pending, nested } = current;
  if (pending?.operation === operation.number) return carryOn(work, key);
  if (needsUpdate(current, action))
    throw failed(work, 'refused', `It is ${current.action}_${current.status}. Update the stack first`);
  if (pending && !nested) await carryOn(work, key);
  // Nothing about an external resource is ever changed.
  if (current.inputs.externalId !== undefined && action !== 'CHECK') return;
  if (nested) countOrder(work, key);
  if (action === 'CHECK')
    claimed.changeInstance(key, (instance) => ({ ...instance, unhealthy: undefined, gone: undefined }));
  await perform(work, key, action, { verb: VERBS[action], milestone: VISITED, stage: nested && { action } });
}
