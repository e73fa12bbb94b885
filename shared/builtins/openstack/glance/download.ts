// Glance fetches an image's data by itself. If that fails, the image is only "queued" again, as it was before.
import { hasStatus, unlessMissing } from '../client/errors.ts';
import { pathOf, type Item } from '../rest/items.ts';
import { Wait, type Job } from '../rest/job.ts';
import { IMAGE } from '../rest/kinds.ts';

/** For a Glance too old to say that a download has failed, or is about to start. */
const START_SECONDS = 120;

interface Task {
  readonly status: string;
  readonly message?: string;
}

/** Returns once the image has its data. */
export async function download(
  { cloud, id, notes, context }: Job<unknown>,
  image: Item,
  uri: string,
): Promise<void> {
  if (image['status'] !== 'queued') return;
  const path = pathOf(IMAGE, id);
  const isUnderWay = !!image['os_glance_importing_to_stores'] || !!image['os_glance_import_task'];
  if (notes['askedAt'] === undefined) {
    const body = { method: { name: 'web-download', uri } };
    if (!isUnderWay)
      await cloud.call('image', 'POST', `${path}/import`, { body }).catch((error: unknown) => {
        // An interrupted call has asked already.
        if (!hasStatus(error, 409) || notes['doubtedAt'] === undefined) throw error;
      });
    notes['askedAt'] = context.now;
    throw new Wait('Glance is downloading the image');
  }
  const tasks = await cloud.list<Task>('image', `${path}/tasks`, 'tasks').catch(unlessMissing);
  const failure = tasks?.find(({ status }) => status === 'failure');
  const isOverdue = !isUnderWay && context.now - Number(notes['askedAt']) > START_SECONDS * 1000;
  if (failure ?? (isOverdue || (!tasks && image['os_glance_failed_import'])))
    throw new Error(`Glance could not download the image${failure?.message ? `: ${failure.message}` : ''}`);
  throw new Wait('Glance is downloading the image');
}
