import { segment, type OpenStack } from '../client/client.ts';
import { existing, pathOf, show } from '../rest/items.ts';
import { noted, once, Wait } from '../rest/job.ts';
import { SERVER, VOLUME } from '../rest/kinds.ts';
import { settled } from '../rest/lifecycle.ts';
import { linkType } from '../rest/link-type.ts';
import { IN_PLACE, reference, REQUIRED, text } from '../rest/schema.ts';
import { LIFECYCLE, type Volume } from './volumes.ts';
import { unlessMissing } from '../client/errors.ts';

type Attachment = { readonly server: string; readonly volumeId: string; readonly device?: string };

const pathFor = ({ server }: Attachment): string => `${pathOf(SERVER, server)}/os-volume_attachments`;

function isAttached(volume: Volume | undefined, { server }: Attachment): boolean {
  return volume?.attachments.some((one) => one.server_id === server) ?? false;
}

/** Nova has it from the start, and Cinder only once it works. */
async function isThere(link: Attachment, cloud: OpenStack): Promise<boolean> {
  return (
    (await cloud
      .call('compute', 'GET', `${pathFor(link)}/${segment(link.volumeId)}`)
      .catch(unlessMissing)) !== undefined
  );
}

export const volumeAttachment = linkType<Attachment>({
  type: 'OS::Cinder::VolumeAttachment',
  description: 'Attaches a volume to a server.',
  service: 'volume',
  noun: 'attachment of the volume',
  properties: {
    instance_uuid: reference(SERVER, 'The server.', REQUIRED, IN_PLACE, { field: 'server' }),
    volume_id: reference(VOLUME, 'The volume.', REQUIRED, IN_PLACE, { field: 'volumeId' }),
    mountpoint: text('The device to ask for, such as /dev/vdb. The guest may choose another.', IN_PLACE, {
      field: 'device',
    }),
  },
  id: ({ volumeId }) => volumeId,
  key: ({ server, volumeId }) => [server, volumeId],
  isThere,
  async add(link, { cloud }) {
    const { volumeId, device } = link;
    await cloud.call('compute', 'POST', pathFor(link), { body: { volumeAttachment: { volumeId, device } } });
  },
  async ready(link, job) {
    // It is never ready at once.
    await noted(job, 'asked', () => true, 1);
    const volume = await existing<Volume>(job.cloud, VOLUME, link.volumeId);
    await settled(job.cloud, VOLUME, LIFECYCLE, volume);
    if (!isAttached(volume, link))
      throw new Error(`Nova did not attach the volume, which is ${volume.status} again`);
  },
  async remove(link, job) {
    const { cloud } = job;
    await once(job, 'detaching', () => cloud.delete('compute', `${pathFor(link)}/${segment(link.volumeId)}`));
    await noted(job, 'detach asked', () => true, 1);
    const volume = await show<Volume>(cloud, VOLUME, link.volumeId);
    if (volume?.status === 'detaching') throw new Wait('The volume is being detached');
    if (isAttached(volume, link))
      throw new Error('Nova did not detach the volume. The guest may still be using it');
  },
});
