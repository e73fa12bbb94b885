// A server's properties.
import type { ServerProperties as Native, Disk, Nic } from '../../openstack/nova/schema.ts';
import { IN_PLACE } from '../../openstack/rest/schema.ts';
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

export function disksOf(server: Partial<ServerProperties>): Disk[] {
  return [...(server.block_device_mapping ?? []), ...(server.block_device_mapping_v2 ?? [])];
}

export const bootDiskOf = (server: Partial<ServerProperties>): Disk | undefined =>
  disksOf(server).find(isBootDisk);
