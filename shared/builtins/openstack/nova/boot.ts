// The request for a new server.
import { gzipSync } from 'fflate';
import { EMPTY_MAP, pythonJson, type Properties } from '../../../plugin.ts';
import { idOf, type Data, type Item } from '../rest/items.ts';
import { FLAVOR, IMAGE, SERVER } from '../rest/kinds.ts';
import { generatedName, makeMarked, markText } from '../rest/marks.ts';
import { requestedDisks } from './disks.ts';
import { groupIds, requestedNetworks } from './interfaces.ts';
import { nicsOf } from './nics.ts';
import { contextOf, preparePolling } from './polling.ts';
import type { ServerJob } from './servers.ts';
import { checkVolumesFree, takeOver } from './takeover.ts';
import { bootText } from './user-data.ts';

/** Nova's limit, after base64. */
const LONGEST_USER_DATA = 65_535;
/** It becomes the host name, with room for a domain. */
export const LONGEST_NAME = 53;
/** The last microversion that takes files to write. */
export const WITH_PERSONALITY = '2.56';

/** Nova's metadata holds only text. */
export function metadataOf(properties: Properties): Record<string, string> {
  const given = [...(properties.map('metadata') ?? EMPTY_MAP)];
  return Object.fromEntries(
    given.map(([key, value]) => [key, typeof value === 'string' ? value : pythonJson(value)]),
  );
}

/** As base64. cloud-init unpacks what is compressed. */
export async function userDataOf(job: ServerJob): Promise<string | undefined> {
  const bytes = Buffer.from(await bootText(contextOf(job), { partName: 'cloud-config' }));
  const plain = bytes.toString('base64');
  if (plain.length <= LONGEST_USER_DATA) return plain || undefined;
  const packed = Buffer.from(gzipSync(bytes, { level: 9, mtime: 0 })).toString('base64');
  if (packed.length <= LONGEST_USER_DATA) return packed;
  throw new Error(
    `Its user data is past Nova's limit of ${LONGEST_USER_DATA} characters of base64, even when compressed`,
  );
}

export function personalityOf({ wanted }: ServerJob): Data[] | undefined {
  return (
    wanted.personality &&
    Object.entries(wanted.personality).map(([path, text]) => ({
      path,
      contents: Buffer.from(typeof text === 'string' ? text : JSON.stringify(text)).toString('base64'),
    }))
  );
}

export async function boot(job: ServerJob): Promise<Item> {
  const { cloud, wanted, context } = job;
  const name = wanted.name ?? generatedName(job, LONGEST_NAME);
  const [nics, image, flavorRef, groups] = await Promise.all([
    nicsOf(job),
    wanted.image && idOf(cloud, IMAGE, wanted.image),
    idOf(cloud, FLAVOR, wanted.flavor ?? ''),
    groupIds(job),
  ]);
  await preparePolling(job);
  const mark = wanted.name
    ? { field: 'description', value: markText(job), name }
    : { field: 'name', value: name, name };
  const server = {
    name,
    ...(wanted.name && (await cloud.supports('compute', '2.19')) && { description: mark.value }),
    imageRef: image ?? '',
    flavorRef,
    key_name: wanted.key_name,
    availability_zone: wanted.availability_zone,
    security_groups: groups.length > 0 ? groups.map((id) => ({ name: id })) : undefined,
    metadata: metadataOf(context.properties),
    user_data: await userDataOf(job),
    personality: personalityOf(job),
    config_drive: wanted.config_drive,
    adminPass: wanted.admin_pass,
    'OS-DCF:diskConfig': wanted.diskConfig,
    tags: (await cloud.supports('compute', '2.52')) ? wanted.tags : undefined,
    block_device_mapping_v2: await requestedDisks(job, image),
  };
  await checkVolumesFree(job, server.block_device_mapping_v2);
  // Last, so that a mistake in the rest takes nothing from the old server.
  await takeOver(job, nics);
  const body = {
    server: { ...server, networks: await requestedNetworks(job, nics) },
    'os:scheduler_hints': wanted.scheduler_hints,
  };
  job.state['image'] = image;
  return makeMarked(job, SERVER, mark, async () => {
    const version = wanted.personality && WITH_PERSONALITY;
    return (await cloud.call<{ server: Item }>('compute', 'POST', SERVER.path, { body, version })).server;
  });
}
