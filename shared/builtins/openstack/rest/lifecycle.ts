// Items that a service goes on working at after it has answered.
import type { Call, OpenStack, Query } from '../client/client.ts';
import { remove, show, type Item } from './items.ts';
import { Wait, type Job } from './job.ts';
import type { Kind } from './kinds.ts';

const FAILED_DELETE_SECONDS = 120;

export interface Lifecycle {
  /** The member with its status. */
  readonly field: string;
  readonly busy: RegExp;
  readonly failed: RegExp;
  /** To show one item costs the service far more than to list the IDs of all. */
  readonly isCostlyToShow?: boolean;
  /** The service's own words for a failure. */
  fault?(item: Item, cloud: OpenStack): Promise<string | undefined> | string | undefined;
}

/** Waits while the item is in a list of IDs, which all who wait at one time share. */
export async function waitWhileListed(
  job: Job<unknown>,
  kind: Kind,
  id: string,
  query: Query,
  reason: string,
): Promise<void> {
  const { cloud } = job;
  const read = () => cloud.list<Item>(kind.service, kind.path, kind.many, query);
  const listed = await cloud.remember(`IDs in ${kind.path} ${JSON.stringify(query)}`, 1, read);
  if (listed.some((item) => item.id === id))
    throw new Wait(reason, Math.min(10, Math.max(1, (job.context.now - job.context.startedAt) / 20_000)));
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
  const hasHadTime = job.context.now - Number(job.notes[note]) > FAILED_DELETE_SECONDS * 1000;
  if (lifecycle.isCostlyToShow && !hasHadTime)
    await waitWhileListed(job, kind, id, {}, `The ${kind.noun} is being deleted`);
  const item = await show(job.cloud, kind, id);
  const status = item?.[lifecycle.field];
  if (!item || typeof status !== 'string') return undefined;
  if (/^(?:soft_)?deleted$/i.test(status)) return status;
  // One that had failed before keeps that status while it is deleted.
  if (/^error_deleting$/.test(status) || (hasHadTime && lifecycle.failed.test(status)))
    await settled(job.cloud, kind, lifecycle, item);
  throw new Wait(`The ${kind.noun} is being deleted`);
}
