// Changes a server in place.
import type { Json } from '../../../plugin.ts';
import { segment } from '../client/client.ts';
import { find, idOf, pathOf, put, type Item } from '../rest/items.ts';
import { changed, once, Wait } from '../rest/job.ts';
import { FLAVOR, IMAGE, SERVER } from '../rest/kinds.ts';
import { generatedName } from '../rest/marks.ts';
import { noteKeys } from '../rest/unfinished.ts';
import { LONGEST_NAME, metadataOf, personalityOf, userDataOf, WITH_PERSONALITY } from './boot.ts';
import { unfinishedNics, updateInterfaces } from './interfaces.ts';
import { takeBack } from './takeover.ts';
import { act, idleServer, imageOf, type Server, type ServerJob } from './servers.ts';

export function hasFlavor({ flavor }: Server, wanted: Item): boolean {
  return flavor.id === undefined ? flavor.original_name === wanted['name'] : flavor.id === wanted.id;
}

export function putTags({ cloud, id, wanted }: ServerJob): Promise<unknown> {
  return cloud.call('compute', 'PUT', `${pathOf(SERVER, id)}/tags`, { body: { tags: wanted.tags ?? [] } });
}

/** Leaves the keys that others have set. */
async function updateMetadata({ cloud, id, context, previous }: ServerJob): Promise<void> {
  const [path, metadata] = [`${pathOf(SERVER, id)}/metadata`, metadataOf(context.properties)];
  for (const key of Object.keys(previous?.metadata ?? {}))
    if (!Object.hasOwn(metadata, key)) await cloud.delete('compute', `${path}/${segment(key)}`);
  if (Object.keys(metadata).length > 0) await cloud.call('compute', 'POST', path, { body: { metadata } });
}

async function lastFailure({ cloud, id }: ServerJob): Promise<string> {
  const actions = await cloud.list<{ action: string; message: Json }>(
    'compute',
    `${pathOf(SERVER, id)}/os-instance-actions`,
    'instanceActions',
  );
  const { message } = actions.find(({ action }) => action === 'resize') ?? {};
  return typeof message === 'string' && message !== 'Error' ? message : 'it may have found no host with room';
}

async function resize(job: ServerJob): Promise<void> {
  const { cloud, wanted, notes } = job;
  const [server, flavor] = [await idleServer(job), await find(cloud, FLAVOR, wanted.flavor ?? '')];
  if (server.status === 'VERIFY_RESIZE') {
    await once(job, 'confirmed', () => act(job, 'confirmResize'));
    throw new Wait('The resize is being confirmed');
  }
  if (hasFlavor(server, flavor)) return;
  if (notes['resizing']) throw new Error(`Nova did not resize the server: ${await lastFailure(job)}`);
  await act(job, 'resize', { flavorRef: flavor.id });
  Object.assign(notes, { resizing: true, confirmed: false });
  throw new Wait('The server is being resized');
}

/** Returns when the server runs the image afresh. */
export async function rebuild(job: ServerJob, image: string, { newUserData = false } = {}): Promise<void> {
  const { cloud, wanted } = job;
  if (newUserData && !(await cloud.supports('compute', '2.57')))
    throw new Error('This Nova cannot change the user data in a rebuild: that needs the microversion 2.57');
  await once(job, 'rebuilding', async () => {
    const personality = newUserData ? undefined : personalityOf(job);
    const details = {
      imageRef: image,
      adminPass: wanted.admin_pass,
      preserve_ephemeral: wanted.image_update_policy === 'REBUILD_PRESERVE_EPHEMERAL' || undefined,
      personality,
      ...(newUserData && { user_data: (await userDataOf(job)) ?? null }),
    };
    await act(job, 'rebuild', details, personality && WITH_PERSONALITY);
  });
  if (imageOf(await idleServer(job)) !== image)
    throw new Error('Nova did not rebuild the server with the new image');
  job.state['image'] = image;
}

async function rebuildIfDue(job: ServerJob): Promise<void> {
  const { cloud, wanted, notes } = job;
  const newUserData = changed(job, 'user_data') && wanted.user_data_update_policy === 'REBUILD';
  if (!newUserData && !changed(job, 'image')) return;
  const running = imageOf(await idleServer(job, { mayHaveFailed: !notes['rebuilding'] }));
  if (running === undefined)
    throw new Error('A server that boots from a volume cannot be rebuilt. Set its update policy to REPLACE');
  const image = changed(job, 'image') ? await idOf(cloud, IMAGE, wanted.image ?? '') : running;
  if (newUserData || image !== running || notes['rebuilding']) await rebuild(job, image, { newUserData });
}

export async function update(job: ServerJob): Promise<void> {
  const { cloud, id, wanted } = job;
  const step = (name: keyof typeof wanted, work: () => Promise<unknown>): Promise<void> | false =>
    changed(job, name) && once(job, `${name} changed`, work);
  await step('name', () => put(cloud, SERVER, id, { name: wanted.name ?? generatedName(job, LONGEST_NAME) }));
  noteKeys(job);
  await step('metadata', () => updateMetadata(job));
  await step('tags', () => putTags(job));
  if (changed(job, 'networks') || unfinishedNics(job).length > 0)
    await once(job, 'networks changed', () => takeBack(job).then(() => updateInterfaces(job)));
  await step('flavor', () => resize(job));
  await once(job, 'rebuilt', () => rebuildIfDue(job));
  if (wanted.admin_pass)
    await step('admin_pass', () => act(job, 'changePassword', { adminPass: wanted.admin_pass }));
}
