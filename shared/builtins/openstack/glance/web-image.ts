import { segment } from '../client/client.ts';
import { isSet } from '../rest/base-type.ts';
import { asTexts, holds } from '../rest/fields.ts';
import { itemType } from '../rest/item-type.ts';
import { idOf, pathOf, type Data, type Item } from '../rest/items.ts';
import { changed, type Job } from '../rest/job.ts';
import { IMAGE, PROJECT } from '../rest/kinds.ts';
import {
  among,
  flag,
  IN_PLACE,
  integer,
  listOf,
  mapOf,
  NAME,
  reference,
  REQUIRED,
  text,
  within,
} from '../rest/schema.ts';
import { download } from './download.ts';

interface Properties {
  readonly location: string;
  readonly protected?: boolean;
  readonly active?: boolean;
  readonly visibility?: string;
  readonly members?: readonly string[];
  readonly extra_properties?: Data;
}

/** A member that is null is removed. */
async function patch({ cloud, id }: Job<Properties>, image: Item, members: Data): Promise<void> {
  const body = Object.entries(members).flatMap(([key, value]): Data[] => {
    const [path, isThere] = [
      `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`,
      Object.hasOwn(image, key),
    ];
    if (value === undefined || (value === null && !isThere)) return [];
    return [value === null ? { op: 'remove', path } : { op: isThere ? 'replace' : 'add', path, value }];
  });
  const headers = { 'content-type': 'application/openstack-images-v2.1-json-patch' };
  if (body.length > 0) await cloud.call('image', 'PATCH', pathOf(IMAGE, id), { body, headers });
}

async function membersOf({ cloud, id }: Job<Properties>): Promise<string[]> {
  const members = await cloud.list<{ member_id: string }>('image', `${pathOf(IMAGE, id)}/members`, 'members');
  return members.map((one) => one.member_id);
}

async function wantedMembers({ cloud, wanted }: Job<Properties>): Promise<string[]> {
  return [...new Set(await Promise.all((wanted.members ?? []).map((name) => idOf(cloud, PROJECT, name))))];
}

/** Glance shows and heeds members only while an image is shared. */
async function setMembers(job: Job<Properties>): Promise<void> {
  const { cloud, id, wanted, previous } = job;
  const isDue = previous ? changed(job, 'members') || changed(job, 'visibility') : wanted.members;
  if (wanted.visibility !== 'shared' || !isDue) return;
  const [present, members] = await Promise.all([membersOf(job), wantedMembers(job)]);
  const path = `${pathOf(IMAGE, id)}/members`;
  for (const member of members)
    if (!present.includes(member)) await cloud.call('image', 'POST', path, { body: { member } });
  for (const member of present)
    if (!members.includes(member)) await cloud.delete('image', `${path}/${segment(member)}`);
}

const label = (description: string) => text(description, IN_PLACE, { cleared: null });

export const webImage = itemType<Properties>({
  type: 'OS::Glance::WebImage',
  description: 'An image that Glance downloads from a URL.',
  kind: IMAGE,
  mark: 'tags',
  lifecycle: { field: 'status', busy: /^(?:saving|uploading|importing)$/, failed: /^killed$/ },
  properties: {
    name: { ...NAME, update: 'replace' },
    id: text('Its ID. By default a new one.'),
    location: text('The URL of its data.', REQUIRED, { field: false }),
    disk_format: text(
      'The format of its disk.',
      REQUIRED,
      among('ami', 'ari', 'aki', 'vhd', 'vhdx', 'vmdk', 'raw', 'qcow2', 'vdi', 'iso', 'ploop'),
    ),
    container_format: text(
      'What the disk is wrapped in.',
      REQUIRED,
      among('ami', 'ari', 'aki', 'bare', 'ovf', 'ova', 'docker'),
    ),
    min_disk: integer('The smallest disk that it boots from, in GB.', within(0), { default: 0n }),
    min_ram: integer('The least memory that it boots with, in MB.', within(0), { default: 0n }),
    protected: flag('Whether Glance refuses to delete it.', IN_PLACE, { default: false }),
    active: flag('Whether it can be used.', IN_PLACE, { default: true, field: false }),
    visibility: text('Who can use it.', IN_PLACE, among('public', 'private', 'community', 'shared'), {
      default: 'private',
    }),
    members: listOf('The projects that it is shared with.', reference(PROJECT, 'A project.'), IN_PLACE, {
      field: false,
    }),
    owner: text('The ID of the project that owns it.', IN_PLACE, { cleared: undefined }),
    tags: listOf('Its tags.', text('A tag.'), IN_PLACE),
    architecture: label('The kind of CPU that it is for.'),
    os_distro: label('Its operating system.'),
    os_version: label("That system's version."),
    kernel_id: label('For an AMI: the ID of the image of its kernel.'),
    ramdisk_id: label('For an AMI: the ID of the image of its RAM disk.'),
    extra_properties: mapOf('More properties.', undefined, IN_PLACE, { isSpread: true }),
  },
  checks: [
    (context) => {
      if (isSet(context.properties, 'members') && context.properties.string('visibility') !== 'shared')
        context.error('members needs visibility: shared', 'members');
    },
  ],
  fixedName: (properties) => properties.string('id') || undefined,
  body(members, { wanted, previous }) {
    const extra = asTexts(wanted.extra_properties);
    const dropped = Object.keys(previous?.extra_properties ?? {}).map((key) => [key, null] as const);
    // It is protected only once it is whole, so that one whose download failed can be deleted.
    return { ...Object.fromEntries(dropped), ...members, ...extra, ...(!previous && { protected: false }) };
  },
  put: (members, job, image) => patch(job, image, members),
  async finish(job, image) {
    const { cloud, id, wanted, previous } = job;
    if (!previous) await download(job, image, wanted.location);
    if (wanted.protected && !image['protected']) await patch(job, image, { protected: true });
    await setMembers(job);
    const isActive = wanted.active !== false;
    if (image['status'] === (isActive ? 'deactivated' : 'active') && (!previous || changed(job, 'active')))
      await cloud.call(
        'image',
        'POST',
        `${pathOf(IMAGE, id)}/actions/${isActive ? 'reactivate' : 'deactivate'}`,
      );
  },
  async inspect(job, image) {
    const { wanted, drift } = job;
    if (image['status'] === 'queued') throw new Error('The image has no data');
    const isActive = image['status'] === 'active';
    if (isActive !== (wanted.active !== false)) drift['active'] = isActive;
    const members = wanted.members && image['visibility'] === 'shared' && (await membersOf(job));
    if (members && !holds(members, await wantedMembers(job))) drift['members'] = members;
  },
  madeUp: () => ({ status: 'active' }),
});
