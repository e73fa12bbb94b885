// A server's snapshot is an image of its root disk, and a restore rebuilds the server from that.
import { stored } from '../../common/types/actions.ts';
import { called, existing } from '../rest/items.ts';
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
  const image = await settled(
    cloud,
    IMAGE,
    UPLOAD,
    await existing(cloud, IMAGE, job.notes['image'] as string),
  );
  await idleServer(job);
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
