// A server's properties.
import type { Json } from '../../../plugin.ts';
import { oneOf } from '../../common/types/schemas.ts';
import {
  flag,
  IN_PLACE,
  integer,
  listOf,
  noEffect,
  refused,
  REQUIRED,
  REVISION,
  text,
  type Schemas,
} from '../common/schema.ts';
import { FIXED_IP, GROUPS, NETWORK, PORT_SETTINGS, SUBNET, type PortSettings } from '../neutron/ports.ts';

export interface NetworkChoice extends Partial<
  Record<'network' | 'uuid' | 'subnet' | 'port' | 'fixed_ip' | 'floating_ip', string>
> {
  readonly port_extra_properties?: PortSettings;
}

/** What says which interface an entry of `networks` is, each with its spellings. */
export const PLACE = [['port'], ['network', 'uuid'], ['subnet'], ['fixed_ip']] as const;

export interface Disk extends Partial<Record<'device_name' | 'volume_id' | 'image' | 'image_id', string>> {
  readonly boot_index?: number;
  readonly volume_size?: number;
  readonly delete_on_termination?: boolean;
}

export interface ServerProperties extends Partial<
  Record<'image' | 'key_name' | 'availability_zone' | 'user_data' | 'user_data_update_policy', string>
> {
  readonly flavor: string;
  readonly networks?: readonly NetworkChoice[];
  readonly security_groups?: readonly string[];
  readonly metadata?: Readonly<Record<string, Json>>;
  readonly tags?: readonly string[];
  readonly scheduler_hints?: { readonly group?: string };
  readonly block_device_mapping?: readonly Disk[];
  readonly block_device_mapping_v2?: readonly Disk[];
}

const IMAGE = text('The image.', { lookUp: 'image' });
const NO_SCRATCH = refused('only some instance types have local disks, and they come unformatted');

const DISK: Schemas = {
  device_name: text('The device, such as vdb.'),
  volume_id: text('A volume to attach.', { lookUp: 'volume' }),
  volume_size: integer('The size of a new disk, in GiB.'),
  delete_on_termination: flag('Whether it is deleted with the server.'),
  snapshot_id: refused("Cinder's snapshots are not on AWS"),
};

export const PROPERTIES: Schemas = {
  name: text('Its name.', IN_PLACE),
  flavor: text('Its size.', REQUIRED, IN_PLACE, { lookUp: 'flavor' }),
  flavor_update_policy: text('Whether a new flavor resizes or replaces it.', IN_PLACE, {
    constraints: oneOf('RESIZE', 'REPLACE'),
  }),
  image: { ...IMAGE, ...IN_PLACE },
  image_update_policy: text('Whether a new image rebuilds or replaces it.', IN_PLACE, {
    constraints: oneOf('REBUILD', 'REPLACE', 'REBUILD_PRESERVE_EPHEMERAL'),
  }),
  key_name: text('The key pair.', { lookUp: 'key' }),
  availability_zone: text('The zone, which must be that of its subnet.', { lookUp: 'zone' }),
  networks: listOf(
    'Its interfaces.',
    {
      network: NETWORK,
      uuid: NETWORK,
      subnet: SUBNET,
      port: text('A port.', { lookUp: 'port' }),
      fixed_ip: FIXED_IP,
      floating_ip: text('A floating IP for the interface.', { lookUp: 'floatingIp' }),
      allocate_network: refused('an instance needs an interface', 'auto'),
      port_extra_properties: {
        type: 'map',
        description: 'Settings for the port that the server makes.',
        schema: PORT_SETTINGS,
      },
      tag: noEffect('interfaces are not labelled for the guest'),
    },
    IN_PLACE,
  ),
  security_groups: GROUPS,
  metadata: { type: 'map', description: 'Becomes tags, which the instance can read.', ...IN_PLACE },
  tags: listOf('Become tags with no value.', text('A tag.'), IN_PLACE),
  user_data: text('Text for cloud-init, or the ID of a config.', IN_PLACE),
  user_data_format: text('What is added to the user data.', {
    default: 'HEAT_CFNTOOLS',
    constraints: oneOf('HEAT_CFNTOOLS', 'RAW', 'SOFTWARE_CONFIG'),
  }),
  user_data_update_policy: text('Whether new user data replaces it, rebuilds it or is ignored.', IN_PLACE, {
    constraints: oneOf('REPLACE', 'IGNORE', 'REBUILD'),
  }),
  software_config_transport: noEffect(
    'the server always polls one URL, with the request collector',
    'POLL_SERVER_CFN',
    'POLL_TEMP_URL',
  ),
  deployment_swift_data: noEffect('Calor serves the metadata itself'),
  admin_user: text('The name of the default user.'),
  admin_pass: { ...noEffect('EC2 sets no password, so use a key pair'), secret: true },
  personality: { type: 'map', description: 'Files to write, by path.' },
  scheduler_hints: { type: 'map', description: 'Only "group", a server group, has an effect.', ...IN_PLACE },
  block_device_mapping: listOf('Its disks.', DISK),
  block_device_mapping_v2: listOf('Its disks.', {
    ...DISK,
    image: IMAGE,
    image_id: IMAGE,
    boot_index: integer('0 for the disk to boot from.'),
    device_type: refused('there are no CD-ROM drives', 'disk'),
    disk_bus: noEffect('the instance type decides the bus'),
    swap_size: NO_SCRATCH,
    ephemeral_size: NO_SCRATCH,
    ephemeral_format: NO_SCRATCH,
  }),
  config_drive: noEffect("cloud-init reads EC2's metadata service", false),
  diskConfig: noEffect('cloud-init grows the root partition'),
  reservation_id: noEffect('EC2 makes its own'),
  ...REVISION,
};

export function isBootDisk({
  boot_index: index,
  device_name: device = '',
  image,
  image_id: imageId,
}: Disk): boolean {
  return index === undefined ? /da1?$/.test(device) || (image ?? imageId) !== undefined : index === 0;
}

export function disksOf(server: Partial<ServerProperties>): Disk[] {
  return [...(server.block_device_mapping ?? []), ...(server.block_device_mapping_v2 ?? [])];
}

export const bootDiskOf = (server: Partial<ServerProperties>): Disk | undefined =>
  disksOf(server).find(isBootDisk);
