// A stack's snapshot of a volume has to outlive it, which one of Cinder's own snapshots cannot.
import { hasStatus } from '../client/errors.ts';
import { existing, post, remove } from '../rest/items.ts';
import { once, type Job } from '../rest/job.ts';
import { VOLUME, VOLUME_BACKUP } from '../rest/kinds.ts';
import { settled, type Lifecycle } from '../rest/lifecycle.ts';
import { generatedName, makeMarked } from '../rest/marks.ts';
import { LIFECYCLE, type Volume } from './volumes.ts';
import { messageOf } from '../../../plugin.ts';

/** The member of a request that makes a volume from the copy. */
export type Copy = { readonly backup_id?: string; readonly source_volid?: string };

const BACKUP: Lifecycle = {
  field: 'status',
  busy: /^(?:creating|restoring)$/,
  failed: /^error/,
  fault: ({ fail_reason: reason }) => (typeof reason === 'string' ? reason : undefined),
};

/** A backup. Many clouds run no service for those, and there it is a clone. */
export async function copy(job: Job): Promise<void> {
  const { cloud, id, notes } = job;
  const name = generatedName(job);
  const mark = { field: 'name', value: name, name };
  await once(job, 'backup asked', async () => {
    await settled(
      cloud,
      VOLUME,
      { ...LIFECYCLE, busy: /^(?!backing-up|available|in-use)/ },
      await existing(cloud, VOLUME, id),
    );
    const make = () => post(cloud, VOLUME_BACKUP, { volume_id: id, name, force: true });
    const backup = await makeMarked(job, VOLUME_BACKUP, mark, make).catch((error: unknown) => {
      if (!hasStatus(error, 403, 404) && !/cinder-backup/.test(messageOf(error))) throw error;
    });
    notes['backup'] = backup?.id;
  });
  if (typeof notes['backup'] === 'string') {
    const backup = await existing(cloud, VOLUME_BACKUP, notes['backup']);
    const hasNoService =
      backup['status'] === 'error' && /service not found/i.test(JSON.stringify(backup['fail_reason']));
    if (!hasNoService) {
      job.state['copy'] = { backup_id: (await settled(cloud, VOLUME_BACKUP, BACKUP, backup)).id };
      return;
    }
    await remove(cloud, VOLUME_BACKUP, backup.id);
    notes['backup'] = undefined;
  }
  await once(job, 'clone asked', async () => {
    const { size } = await settled(cloud, VOLUME, LIFECYCLE, await existing<Volume>(cloud, VOLUME, id));
    notes['clone'] = (
      await makeMarked(job, VOLUME, mark, () => post(cloud, VOLUME, { source_volid: id, name, size }))
    ).id;
  });
  const clone = await settled(
    cloud,
    VOLUME,
    LIFECYCLE,
    await existing(cloud, VOLUME, notes['clone'] as string),
  );
  job.state['copy'] = { source_volid: clone.id };
}
