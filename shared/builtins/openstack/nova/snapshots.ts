// A server's snapshot is an image of its root disk, and a restore rebuilds the server from that.
import { stored } from '../../common/types/actions.ts';
import { called, existing, remove } from '../rest/items.ts';
import { once } from '../rest/job.ts';
import { IMAGE } from '../rest/kinds.ts';
import { settled, type Lifecycle } from '../rest/lifecycle.ts';
import { generatedName, makeOnce } from '../rest/marks.ts';
import { act, idleServer, imageOf, type ServerJob } from './servers.ts';
import { rebuild } from './update.ts';

const UPLOAD: Lifecycle = {
  field: 'status',
  busy: /^(?:queued|saving|uploading|importing)$/,
  failed: /^(?:killed|deleted|pending_delete)$/,
};

/** How long an image may stay empty once its server has nothing under way. */
const EMPTY_SECONDS = 60;

export async function snapshot(job: ServerJob): Promise<void> {
  const { cloud, state } = job;
  const name = generatedName(job);
  const look = async (): Promise<string | undefined> => (await called(cloud, IMAGE, name))[0]?.id;
  await once(job, 'asked', async () => {
    await idleServer(job);
    const make = async () =>
      (await act<{ image_id?: string } | null>(job, 'createImage', { name }))?.image_id ?? (await look());
    job.notes['image'] = await makeOnce(job, look, make);
  });
  await idleServer(job);
  const image = await existing(cloud, IMAGE, job.notes['image'] as string);
  const idleSince = (job.notes['idleSince'] ??= job.context.now) as number;
  if (image['status'] === 'queued' && job.context.now - idleSince > EMPTY_SECONDS * 1000) {
    await remove(cloud, IMAGE, image.id);
    throw new Error('Nova has finished the snapshot, and has put no data in its image');
  }
  await settled(cloud, IMAGE, UPLOAD, image);
  state['snapshot'] = image.id;
}

export async function restore(job: ServerJob): Promise<void> {
  const { snapshot: image = '' } = stored<{ snapshot: string }>(job.context.snapshot);
  const server = await idleServer(job, { mayHaveFailed: !job.notes['rebuilding'] });
  if (imageOf(server) === undefined)
    throw new Error(
      `A server that boots from a volume cannot be rebuilt. Its snapshot is the image ${image}`,
    );
  await rebuild(job, image);
}
