// A server's properties.
import type { Properties } from '../../../plugin.ts';
import type { ServerProperties as Native, Disk, Nic } from '../../openstack/nova/schema.ts';
import { IN_PLACE } from '../../openstack/rest/schema.ts';
import { isSet } from '../common/checks.ts';
import { applied, mapping, type Differences } from '../common/native.ts';
import { noEffect, refused, REVISION } from '../common/schema.ts';
import { IPV4, PORT_SETTINGS, type PortSettings } from '../neutron/ports.ts';

export interface NetworkChoice extends Omit<Nic, 'port_extra_properties'> {
  readonly port_extra_properties?: PortSettings;
}

/** What says which interface an entry of `networks` is. */
export const PLACE = ['port', 'network', 'subnet', 'fixed_ip'] as const;

export interface ServerProperties extends Omit<Native, 'networks' | 'scheduler_hints'> {
  readonly flavor: string;
  readonly networks?: readonly NetworkChoice[];
  readonly scheduler_hints?: { readonly group?: string };
}

const NO_SCRATCH = refused('only some instance types have local disks, and they come unformatted');

const DISK: Differences = {
  ...applied('volume_id', 'volume_size', 'delete_on_termination'),
  device_name: { required: false },
  snapshot_id: refused("Cinder's snapshots are not on AWS"),
};

export const SERVER = mapping('Calor::Nova::Server', {
  ...applied(
    'name',
    'flavor',
    'image',
    'key_name',
    'metadata',
    'tags',
    'user_data',
    'admin_user',
    'personality',
  ),
  ...applied('flavor_update_policy', 'image_update_policy', 'user_data_update_policy'),
  availability_zone: { lookUp: 'zone' },
  networks: {
    members: {
      ...applied('network', 'subnet', 'port'),
      fixed_ip: IPV4,
      floating_ip: { lookUp: 'floatingIp' },
      allocate_network: refused('an instance needs an interface', 'auto'),
      port_extra_properties: { members: PORT_SETTINGS },
      tag: noEffect('interfaces are not labelled for the guest'),
    },
  },
  security_groups: IN_PLACE,
  scheduler_hints: IN_PLACE,
  user_data_format: { storesDefault: true },
  software_config_transport: noEffect(
    'the server always polls one URL, with the request collector',
    'POLL_SERVER_CFN',
    'POLL_TEMP_URL',
  ),
  deployment_swift_data: noEffect('Calor serves the metadata itself'),
  admin_pass: noEffect('EC2 sets no password, so use a key pair'),
  block_device_mapping: { members: DISK },
  block_device_mapping_v2: {
    members: {
      ...DISK,
      ...applied('image', 'boot_index'),
      device_type: refused('there are no CD-ROM drives', 'disk'),
      disk_bus: noEffect('the instance type decides the bus'),
      swap_size: NO_SCRATCH,
      ephemeral_size: NO_SCRATCH,
      ephemeral_format: NO_SCRATCH,
    },
  },
  config_drive: noEffect("cloud-init reads EC2's metadata service", false),
  diskConfig: noEffect('cloud-init grows the root partition'),
  reservation_id: noEffect('EC2 makes its own'),
  ...REVISION,
});

export function isBootDisk({ boot_index: index, device_name: device = '', image }: Disk): boolean {
  return index === undefined ? /da1?$/.test(device) || image !== undefined : index === 0;
}

export const DISK_LISTS = ['block_device_mapping', 'block_device_mapping_v2'] as const;

export function disksOf(server: Partial<ServerProperties>): Disk[] {
  return DISK_LISTS.flatMap((list) => server[list] ?? []);
}

/** With no image and no disk that says so, it is the first volume that has no `boot_index`, as in Heat. */
export function bootDiskOf(server: Partial<ServerProperties>): Disk | undefined {
  const mayBoot = (disk: Disk): boolean => !server.image && !!disk.volume_id && disk.boot_index === undefined;
  return disksOf(server).find(isBootDisk) ?? server.block_device_mapping_v2?.find(mayBoot);
}

export function bootVolumeOf(server: Partial<ServerProperties>): Disk | undefined {
  const disk = bootDiskOf(server);
  return disk?.volume_id === undefined ? undefined : disk;
}

/** Which image and disks a server has, which a plan can tell before it knows their IDs and sizes. */
export function outlineOf(properties: Properties): Partial<ServerProperties> {
  const some = ({ partial }: Properties, ...names: string[]): string | undefined =>
    names.find((name) => isSet(partial.get(name)));
  const [older, newer] = DISK_LISTS.map((list) =>
    properties.sections(list).map((disk): Disk => ({
      boot_index: disk.number('boot_index'),
      device_name: disk.string('device_name'),
      image: some(disk, 'image', 'image_id'),
      volume_id: some(disk, 'volume_id'),
      volume_size: some(disk, 'volume_size') ? 1 : undefined,
    })),
  );
  return { image: some(properties, 'image'), block_device_mapping: older, block_device_mapping_v2: newer };
}
