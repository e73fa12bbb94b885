// A link has no ID of its own, so two resources can stand for one: as when one takes another's place under a new
// name, or a property takes a resource's. It goes only when the last of them does.
import type { Collection, Json } from '../../../plugin.ts';
import type { Job } from './job.ts';

function holdersOf({ context }: Job<unknown>): Collection<readonly string[]> {
  return context.collection('calor openstack links');
}

export function linkKey(noun: string, which: Json): string {
  return JSON.stringify([noun, which]);
}

export async function isHeld(job: Job<unknown>, key: string): Promise<boolean> {
  return (await holdersOf(job).get(key)) !== undefined;
}

/** `isAlone` drops those that held a link which has since gone. */
export async function hold(job: Job<unknown>, key: string, isAlone = false): Promise<void> {
  const holder = (job.state['holder'] ??= job.context.token) as string;
  await holdersOf(job).change(key, (others = []) => (isAlone ? [holder] : [...new Set([...others, holder])]));
}

export async function letGo(job: Job<unknown>, key: string): Promise<void> {
  await holdersOf(job).change(key, (holders = []) => {
    const others = holders.filter((holder) => holder !== job.state['holder']);
    return others.length > 0 ? others : undefined;
  });
}

/** For the links that a resource's properties ask for. */
export async function holdOnly(job: Job<unknown>, keys: readonly string[]): Promise<void> {
  for (const key of keys) await hold(job, key);
  for (const key of (job.state['holds'] ?? []) as readonly string[])
    if (!keys.includes(key)) await letGo(job, key);
  job.state['holds'] = keys.length > 0 ? keys : undefined;
}
