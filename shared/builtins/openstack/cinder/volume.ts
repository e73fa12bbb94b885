import { fromJs, pythonJson, pythonText, type Json } from '../../../plugin.ts';
import { stored } from '../../common/types/actions.ts';
import { unlessBadName } from '../client/errors.ts';
import { attribute, LIVE, STATUS, type Attribute } from '../rest/attributes.ts';
import { atMostOne, isSet, type OpenStackType } from '../rest/base-type.ts';
import { itemType } from '../rest/item-type.ts';
import { existing, find, pathOf, put, type Data, type Item } from '../rest/items.ts';
import { action, changed, once, Wait, type Job } from '../rest/job.ts';
import { IMAGE, VOLUME, VOLUME_BACKUP, VOLUME_SNAPSHOT, VOLUME_TYPE } from '../rest/kinds.ts';
import { idFor } from '../rest/known-ids.ts';
import {
  DESCRIPTION,
  flag,
  IN_PLACE,
  integer,
  mapOf,
  NAME,
  reference,
  text,
  within,
  type Fields,
} from '../rest/schema.ts';
import { forgetKeys, noteKeys, reportLeftKeys } from '../rest/unfinished.ts';
import { copy, type Copy } from './copies.ts';
import { act, lastMessage, LIFECYCLE, type Volume } from './volumes.ts';
import { holds } from '../rest/fields.ts';

const SOURCES = ['image', 'snapshot_id', 'source_volid', 'backup_id'];

const PROPERTIES: Fields = {
  name: NAME,
  description: { ...DESCRIPTION, cleared: null },
  size: integer('Its size, in GiB. An update can only make it larger.', IN_PLACE, within(1)),
  availability_zone: text('The zone.'),
  volume_type: reference(VOLUME_TYPE, 'Its type.', IN_PLACE, { cleared: undefined }),
  metadata: mapOf('Keys and values.', undefined, IN_PLACE),
  image: reference(IMAGE, 'The image to make it from.', { field: 'imageRef', formerly: ['imageRef'] }),
  snapshot_id: reference(VOLUME_SNAPSHOT, 'The snapshot to make it from.'),
  source_volid: reference(VOLUME, 'The volume to make it from.'),
  backup_id: reference(
    VOLUME_BACKUP,
    'The backup to make it from. An update to another restores that over its data.',
    IN_PLACE,
    { cleared: undefined },
  ),
  scheduler_hints: mapOf('Hints for the scheduler.', undefined, { field: false }),
  read_only: flag('Whether servers can only read it.', IN_PLACE, { field: false }),
  multiattach: flag(
    'For an older Cinder: whether several servers can have it at once. A newer one goes by its type.',
  ),
};

/** Heat gives these as text, and templates join them to other text. */
function asText(description: string, field: string, ...more: Partial<Attribute>[]): Attribute {
  const of = (item: Item): string | null =>
    item[field] === undefined ? null : pythonText(fromJs(item[field]));
  return attribute('string', description, { field, of }, ...more);
}

function textValues(metadata: Json | undefined): Data | undefined {
  const texts = Object.entries(metadata ?? {}).map(([key, value]: [string, unknown]) => [
    key,
    typeof value === 'string' ? value : pythonJson(fromJs(value)),
  ]);
  return metadata === undefined ? undefined : (Object.fromEntries(texts) as Data);
}

async function request(members: Data, { cloud, wanted, context }: Job): Promise<Item> {
  const { copy: saved } = stored<{ copy: Copy }>(context.snapshot);
  const { imageRef, snapshot_id, source_volid, backup_id, multiattach, ...rest } = members;
  const volume: Data = {
    ...rest,
    ...(saved ?? { imageRef, snapshot_id, source_volid, backup_id }),
    multiattach: multiattach || undefined,
  };
  // Cinder takes the size from a snapshot or a volume, but must be told that of a backup.
  const backup = volume['backup_id'];
  const size =
    volume['size'] ??
    (typeof backup === 'string' ? (await existing(cloud, VOLUME_BACKUP, backup))['size'] : undefined);
  const body = { volume: { ...volume, size }, 'OS-SCH-HNT:scheduler_hints': wanted['scheduler_hints'] };
  return (await cloud.call<{ volume: Item }>('volume', 'POST', VOLUME.path, { body })).volume;
}

/** Asks for it once, and returns when Cinder has done it. */
async function bringAbout(
  job: Job,
  volume: Volume,
  deed: string,
  isDone: boolean,
  ask: () => Promise<unknown>,
): Promise<void> {
  if (isDone) return;
  if (job.notes[deed])
    throw new Error(
      `Cinder did not ${deed} the volume: ${(await lastMessage(volume, job.cloud)) ?? 'it gives no reason'}`,
    );
  await once(job, deed, ask);
  throw new Wait(`Cinder is to ${deed} the volume`);
}

/** The ID of the backup to restore, unless it is the one from before under another name. */
async function newBackup(job: Job): Promise<string | undefined> {
  const [before, after] = [job.previous?.['backup_id'], job.wanted['backup_id']];
  if (!changed(job, 'backup_id') || typeof after !== 'string') return undefined;
  const id = await idFor(job, VOLUME_BACKUP, after);
  const was = await (typeof before === 'string' ? idFor(job, VOLUME_BACKUP, before) : undefined)?.catch(
    unlessBadName,
  );
  return id === was ? undefined : id;
}

async function finish(job: Job, item: Item): Promise<void> {
  const { cloud, id, wanted, previous, notes } = job;
  const volume = item as Volume;
  const { size, volume_type: type, read_only: isReadOnly = false } = wanted;
  if (changed(job, 'volume_type') && typeof type === 'string') {
    const found = await find(cloud, VOLUME_TYPE, type);
    const isDone = [found.id, found['name']].includes(volume['volume_type']);
    await bringAbout(job, volume, 'retype', isDone, () =>
      act(cloud, id, 'os-retype', { new_type: found.id, migration_policy: 'on-demand' }),
    );
  }
  // While it is attached too: to detach a disk from under a running guest could lose data.
  if (previous && typeof size === 'number')
    await bringAbout(job, volume, 'extend', volume.size >= size, () =>
      act(cloud, id, 'os-extend', { new_size: size }),
    );
  const backup = await newBackup(job);
  if (backup) {
    const path = `${pathOf(VOLUME_BACKUP, backup)}/restore`;
    await bringAbout(job, volume, 'restore', !!notes['restore'], () =>
      cloud.call('volume', 'POST', path, { body: { restore: { volume_id: id } } }),
    );
  }
  if (previous ? changed(job, 'read_only') : isReadOnly)
    await act(cloud, id, 'os-update_readonly_flag', { readonly: isReadOnly });
  forgetKeys(job);
}

const base = itemType({
  type: 'OS::Cinder::Volume',
  description: 'A volume.',
  kind: VOLUME,
  mark: 'description',
  lifecycle: LIFECYCLE,
  properties: PROPERTIES,
  attributes: {
    display_name: attribute('string', 'Its name.', { field: 'name' }),
    display_description: attribute('string', 'Its description.', { field: 'description' }),
    size: asText('Its size, in GiB.', 'size'),
    availability_zone: attribute('string', 'Its zone.'),
    volume_type: attribute('string', 'The name of its type.'),
    snapshot_id: attribute('string', 'The ID of the snapshot that it was made from.'),
    source_volid: attribute('string', 'The ID of the volume that it was made from.'),
    created_at: attribute('string', 'When it was made.'),
    bootable: asText('"true" if a server can boot from it.', 'bootable'),
    encrypted: asText('"True" if it is encrypted.', 'encrypted'),
    multiattach: attribute('boolean', 'Whether several servers can have it at once.', {
      follows: ['volume_type'],
    }),
    metadata: attribute('string', 'Its metadata, as JSON.', {
      of: (item) => pythonJson(fromJs(item['metadata'] ?? {})),
    }),
    metadata_values: attribute('map', 'Its metadata.', { field: 'metadata' }),
    status: STATUS,
    attachments: asText('Its attachments, as text.', 'attachments', LIVE),
    attachments_list: attribute('list', 'Its attachments.', LIVE, { field: 'attachments' }),
  },
  checks: [
    atMostOne(...SOURCES),
    (context) => {
      if (!['size', ...SOURCES.slice(1)].some((name) => isSet(context.properties, name)))
        context.error('It needs a size, unless it is made from a snapshot, a volume or a backup');
    },
  ],
  refuses({ properties, previous }) {
    const [before = 0, after = Infinity] = [previous.number('size'), properties.number('size')];
    return after < before ? `a volume cannot shrink, and this one has ${before} GiB` : undefined;
  },
  destroys: ({ properties, previous }) =>
    isSet(properties, 'backup_id') && properties.string('backup_id') !== previous.string('backup_id')
      ? ['its data']
      : [],
  body: (members) => ({ ...members, metadata: textValues(members['metadata']) }) as Data,
  post: request,
  async put({ name, description, metadata }, job) {
    noteKeys(job);
    if ([name, description, metadata].some((one) => one !== undefined))
      await put(job.cloud, VOLUME, job.id, { name, description, metadata });
  },
  finish,
  async inspect(job, item) {
    const { cloud, wanted, drift } = job;
    if (holds(item['metadata'], textValues(wanted['metadata']) as Json)) delete drift['metadata'];
    reportLeftKeys(job, (item as Volume).metadata);
    // Cinder shows a type by its name.
    const type = wanted['volume_type'];
    if (
      typeof type === 'string' &&
      'volume_type' in drift &&
      (await find(cloud, VOLUME_TYPE, type))['name'] === item['volume_type']
    )
      delete drift['volume_type'];
    delete drift['backup_id'];
  },
  madeUp: () => ({ status: 'available', attachments: [], bootable: 'false', encrypted: false }),
});

export const volume: OpenStackType = {
  ...base,
  snapshot: action(PROPERTIES, copy),
  createsFromSnapshot: true,
};
