// A server's disks, as Nova's request has them.
import type { Properties } from '../../../plugin.ts';
import { encode } from '../rest/fields.ts';
import type { Data } from '../rest/items.ts';
import { PROPERTIES, type Disk } from './schema.ts';
import type { ServerJob } from './servers.ts';

const LISTS = ['block_device_mapping', 'block_device_mapping_v2'] as const;

function sourceOf(disk: Disk): Data {
  const {
    volume_id: volume,
    snapshot_id: snapshot,
    image,
    swap_size: swap,
    ephemeral_size: size,
    ephemeral_format: format,
  } = disk;
  const uuid = volume ?? snapshot ?? image;
  if (uuid) {
    const type = volume ? 'volume' : snapshot ? 'snapshot' : 'image';
    return {
      source_type: type,
      uuid,
      destination_type: 'volume',
      boot_index: 0,
      delete_on_termination: false,
    };
  }
  const blank = { source_type: 'blank', boot_index: -1 };
  if ((swap ?? size ?? format) === undefined)
    return { ...blank, destination_type: 'volume', delete_on_termination: false };
  const guestFormat = swap === undefined ? format : 'swap';
  return {
    ...blank,
    destination_type: 'local',
    delete_on_termination: true,
    guest_format: guestFormat,
    volume_size: swap ?? size,
  };
}

export async function requestedDisks(
  { cloud, wanted }: ServerJob,
  image: string | undefined,
): Promise<Data[] | undefined> {
  const lists = await encode(
    cloud,
    PROPERTIES,
    Object.fromEntries(LISTS.map((name) => [name, wanted[name]])) as Data,
  );
  const [older = [], newer = []] = LISTS.map((name) => lists[name] as readonly Disk[] | undefined);
  const indexed = older.map((disk) => ({
    ...disk,
    boot_index: /^(?:\/dev\/)?(?:vd|sd|xvd)a1?$/.test(disk.device_name ?? '') ? 0 : -1,
  }));
  const disks = [...indexed, ...newer].map((disk): Data => {
    const { device_name, device_type, disk_bus, boot_index, volume_size, delete_on_termination } = disk;
    const given = { device_name, device_type, disk_bus, boot_index, volume_size, delete_on_termination };
    return {
      ...sourceOf(disk),
      ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
    };
  });
  if (disks.length === 0) return undefined;
  const bootsFromImage = image !== undefined && !disks.some((disk) => disk['boot_index'] === 0);
  const root = {
    source_type: 'image',
    uuid: image,
    destination_type: 'local',
    boot_index: 0,
    delete_on_termination: true,
  };
  return bootsFromImage ? [root, ...disks] : disks;
}

/** The disks that are volumes from outside the server. */
export function givenVolumes(properties: Properties): Properties[] {
  return LISTS.flatMap((name) => properties.sections(name)).filter((disk) => disk.string('volume_id'));
}
