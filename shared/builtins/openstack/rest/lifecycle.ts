// Items that a service goes on working at after it has answered.
import type { Call, OpenStack } from '../client/client.ts';
import { remove, show, type Item } from './items.ts';
import { Wait, type Job } from './job.ts';
import type { Kind } from './kinds.ts';

const FAILED_DELETE_SECONDS = 120;

export interface Lifecycle {
  /** The member with its status. */
  readonly field: string;
  readonly busy: RegExp;
  readonly failed: RegExp;
  /** The service's own words for a failure. */
  fault?(item: Item, cloud: OpenStack): Promise<string | undefined> | string | undefined;
}

/** Gives the item once the service has finished with it. */
export async function settled(
  cloud: OpenStack,
  { noun }: Kind,
  lifecycle: Lifecycle | undefined,
  item: Item,
): Promise<Item> {
  const status = item[lifecycle?.field ?? ''];
  if (!lifecycle || typeof status !== 'string') return item;
  if (lifecycle.failed.test(status)) {
    const fault = await lifecycle.fault?.(item, cloud);
    throw new Error(`The ${noun} is in the status ${status}${fault ? `: ${fault}` : ''}`);
  }
  if (lifecycle.busy.test(status)) throw new Wait(`The ${noun} is in the status ${status}`);
  return item;
}

/** Asks for the delete once, and returns when the item has gone: with its last status, if it is still listed. */
export async function removeAndWait(
  job: Job<unknown>,
  kind: Kind,
  id: string,
  lifecycle: Lifecycle,
  call?: Call,
): Promise<string | undefined> {
  const note = `deleting ${id}`;
  if (!job.notes[note]) {
    await remove(job.cloud, kind, id, call);
    job.notes[note] = job.context.now;
    throw new Wait(`The ${kind.noun} is being deleted`, 1);
  }
  const item = await show(job.cloud, kind, id);
  const status = item?.[lifecycle.field];
  if (!item || typeof status !== 'string') return undefined;
  if (/^(?:soft_)?deleted$/i.test(status)) return status;
  // One that had failed before keeps that status while it is deleted.
  const hasHadTime = job.context.now - Number(job.notes[note]) > FAILED_DELETE_SECONDS * 1000;
  if (/^error_deleting$/.test(status) || (hasHadTime && lifecycle.failed.test(status)))
    await settled(job.cloud, kind, lifecycle, item);
  throw new Wait(`The ${kind.noun} is being deleted`);
}
