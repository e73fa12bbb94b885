// A server's properties.
import { ifKnown, type Json, type Properties, type ValidationContext } from '../../../plugin.ts';
import { PORT_SETTINGS } from '../neutron/ports.ts';
import { isGiven, isSet, type Check } from '../rest/base-type.ts';
import type { Data } from '../rest/items.ts';
import {
  FLAVOR,
  IMAGE,
  KEY_PAIR,
  NETWORK,
  PORT,
  SECURITY_GROUP,
  SUBNET,
  VOLUME,
  VOLUME_SNAPSHOT,
} from '../rest/kinds.ts';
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
  shaped,
  text,
  within,
  type Fields,
} from '../rest/schema.ts';
import { referredResources } from '../../common/types/definitions.ts';

export type Nic = Partial<
  Record<'network' | 'subnet' | 'port' | 'fixed_ip' | 'floating_ip' | 'tag' | 'allocate_network', string>
> & {
  readonly port_extra_properties?: Data;
};

export type Disk = Partial<
  Record<
    'device_name' | 'volume_id' | 'snapshot_id' | 'image' | 'ephemeral_format' | 'device_type' | 'disk_bus',
    string
  >
> &
  Partial<Record<'boot_index' | 'volume_size' | 'swap_size' | 'ephemeral_size', number>> & {
    readonly delete_on_termination?: boolean;
  };

export type ServerProperties = Partial<
  Record<
    | 'name'
    | 'image'
    | 'flavor'
    | 'key_name'
    | 'availability_zone'
    | 'user_data'
    | 'admin_pass'
    | 'diskConfig'
    | 'image_update_policy'
    | 'user_data_update_policy',
    string
  >
> & {
  readonly networks?: readonly Nic[];
  readonly security_groups?: readonly string[];
  readonly tags?: readonly string[];
  readonly config_drive?: boolean;
  readonly metadata?: Data;
  readonly scheduler_hints?: Data;
  readonly personality?: Readonly<Record<string, Json>>;
  readonly block_device_mapping?: readonly Disk[];
  readonly block_device_mapping_v2?: readonly Disk[];
};

export const NIC: Fields = {
  network: reference(NETWORK, 'The network to make a port on.', { formerly: ['uuid'] }),
  subnet: reference(SUBNET, "The subnet for that port's address."),
  fixed_ip: text("That port's address.", shaped('ip_addr')),
  port_extra_properties: mapOf('More settings for that port.', PORT_SETTINGS),
  port: reference(PORT, 'A port that exists.'),
  floating_ip: text('The ID of a floating IP to lead to the interface.'),
  tag: text('A label by which the guest can tell the interface.'),
  allocate_network: text(
    'In place of all other entries: no interface, or one that Nova chooses.',
    among('none', 'auto'),
  ),
};

const DISK: Fields = {
  device_name: text('The device, such as vdb.'),
  volume_id: reference(VOLUME, 'A volume that exists.'),
  snapshot_id: reference(VOLUME_SNAPSHOT, 'A snapshot to make a volume from.'),
  volume_size: integer('The size of a new volume, in GiB.'),
  delete_on_termination: flag('Whether it is deleted with the server.'),
};

const policy = (description: string, usual: string, ...others: string[]) =>
  text(description, IN_PLACE, among(usual, ...others), { default: usual });

export const PROPERTIES: Fields = {
  name: NAME,
  flavor: reference(FLAVOR, 'Its size.', REQUIRED, IN_PLACE),
  flavor_update_policy: policy('Whether a new flavor resizes or replaces it.', 'RESIZE', 'REPLACE'),
  image: reference(IMAGE, 'The image, unless it boots from a volume.', IN_PLACE),
  image_update_policy: policy(
    'Whether a new image rebuilds or replaces it.',
    'REBUILD',
    'REPLACE',
    'REBUILD_PRESERVE_EPHEMERAL',
  ),
  key_name: reference(KEY_PAIR, 'The key pair.'),
  availability_zone: text('The zone.'),
  networks: listOf('Its interfaces. By default one that Nova chooses.', NIC, IN_PLACE),
  security_groups: listOf(
    'The groups of the ports that are made for it.',
    reference(SECURITY_GROUP, 'A group.'),
  ),
  metadata: mapOf(
    'Keys and values that the guest can read. A value that is not text is given as JSON.',
    undefined,
    IN_PLACE,
  ),
  tags: listOf('Its tags.', text('A tag.'), IN_PLACE),
  user_data: text('Text for cloud-init, or the ID of a config.', IN_PLACE),
  user_data_format: text(
    'What is added to the user data.',
    among('HEAT_CFNTOOLS', 'RAW', 'SOFTWARE_CONFIG'),
    { default: 'HEAT_CFNTOOLS' },
  ),
  user_data_update_policy: policy(
    'Whether new user data replaces it, rebuilds it or is ignored.',
    'REPLACE',
    'IGNORE',
    'REBUILD',
  ),
  software_config_transport: policy(
    'Where it polls for its deployments.',
    'POLL_SERVER_CFN',
    'POLL_SERVER_HEAT',
    'POLL_TEMP_URL',
    'ZAQAR_MESSAGE',
  ),
  deployment_swift_data: mapOf(
    'For POLL_TEMP_URL: where in Swift its deployments are.',
    { container: text('The container.'), object: text('The object.') },
    IN_PLACE,
  ),
  admin_user: text('The name of the default user.'),
  admin_pass: text("The administrator's password.", IN_PLACE, { secret: true }),
  personality: mapOf('Files to write, by path.', undefined),
  scheduler_hints: mapOf('Hints for the scheduler, such as its server group.', undefined),
  block_device_mapping: listOf('Its volumes, in the older form.', {
    ...DISK,
    device_name: text('The device, such as vdb. It boots from vda.', REQUIRED),
  }),
  block_device_mapping_v2: listOf('Its disks.', {
    ...DISK,
    image: reference(IMAGE, 'An image to make a volume from.', { formerly: ['image_id'] }),
    swap_size: integer('The size of a swap disk, in MiB.'),
    ephemeral_size: integer('The size of a local disk, in GiB.', within(1)),
    ephemeral_format: text('The file system of a local disk.', among('ext2', 'ext3', 'ext4', 'xfs', 'ntfs')),
    boot_index: integer('0 for the disk to boot from, and -1 for one that is never booted.'),
    device_type: text('What the guest sees it as.', among('cdrom', 'disk')),
    disk_bus: text('Its bus.', among('ide', 'lame_bus', 'scsi', 'usb', 'virtio', 'sata')),
  }),
  config_drive: flag('Whether it gets its metadata on a disk too.'),
  diskConfig: text('Whether Nova grows the root partition.', among('AUTO', 'MANUAL')),
  reservation_id: text('It has no effect: Nova makes its own.'),
};

/** A value that is not known yet may be blank, so it is in nothing's way. */
function isSure(properties: Properties, name: string): boolean {
  return ifKnown(() => isSet(properties, name)) ?? false;
}

function checkNetworks(context: ValidationContext): void {
  const { properties, stack, name: server } = context;
  const nics = properties.sections('networks');
  const readsResources = referredResources(stack, server, 'networks').length > 0;
  for (const [index, nic] of nics.entries()) {
    const fail = (message: string): void => context.error(message, 'networks', index);
    const places = ['network', 'subnet', 'port'];
    if (isSure(nic, 'allocate_network') && (nics.length > 1 || places.some((name) => isSure(nic, name))))
      fail('allocate_network must be all that networks says');
    if (![...places, 'allocate_network'].some((name) => isGiven(nic, name)))
      fail('An entry of networks needs network, subnet or port');
    const hasPort = readsResources ? isGiven(nic, 'port') : isSure(nic, 'port');
    if (hasPort && isSure(nic, 'fixed_ip')) fail('A port has its own addresses, so it takes no fixed_ip');
    if (hasPort && isSure(properties, 'security_groups'))
      fail('A port has its own security groups, so those of the server would not apply to it');
  }
}

function checkDisks(context: ValidationContext): void {
  const { properties } = context;
  const [older, newer] = ['block_device_mapping', 'block_device_mapping_v2'] as const;
  if (isSure(properties, older) && isSure(properties, newer))
    context.error(`It cannot have both ${older} and ${newer}`, newer);
  if (!['image', older, newer].some((name) => isGiven(properties, name)))
    context.error('It needs an image, or a volume to boot from');
  for (const name of [older, newer])
    for (const [index, disk] of properties.sections(name).entries()) {
      const count = (has: typeof isGiven): number =>
        ['volume_id', 'snapshot_id', 'image', 'swap_size'].filter((one) => has(disk, one)).length +
        Number(has(disk, 'ephemeral_size') || has(disk, 'ephemeral_format'));
      const isBlank = name === newer && isGiven(disk, 'volume_size');
      if (count(isSure) > 1 || (count(isGiven) === 0 && !isBlank))
        context.error(
          `A disk needs exactly one of volume_id, snapshot_id${name === newer ? ', image, swap_size and ephemeral_size' : ''}`,
          name,
          index,
        );
    }
}

export const CHECKS: readonly Check[] = [checkNetworks, checkDisks];
