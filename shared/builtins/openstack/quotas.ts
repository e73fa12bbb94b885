// Warns of a quota that a plan would pass. A replacement counts, since the old resource goes only afterwards.
import { ifKnown, messageOf, type Properties, type Review, type ReviewedResource } from '../../plugin.ts';
import type { OpenStack } from './client/client.ts';
import { unlessBadName } from './client/errors.ts';
import { SERVICES, type Service } from './client/services.ts';
import { find } from './rest/items.ts';
import { FLAVOR } from './rest/kinds.ts';

/** By quota. */
type Amounts = Readonly<Record<string, number>>;
type Standing = Readonly<Record<string, { readonly limit: number; readonly used: number } | undefined>>;
type Limits = { readonly limits: { readonly absolute: Amounts } };

function fromLimits(
  service: Service,
  names: Readonly<Record<string, readonly [limit: string, used: string]>>,
) {
  return async (cloud: OpenStack): Promise<Standing> => {
    const { absolute } = (await cloud.call<Limits>(service, 'GET', '/limits')).limits;
    const entries = Object.entries(names).map(([name, [limit, used]]) => [
      name,
      { limit: absolute[limit] ?? -1, used: absolute[used] ?? 0 },
    ]);
    return Object.fromEntries(entries) as Standing;
  };
}

const READERS: Partial<Record<Service, (cloud: OpenStack) => Promise<Standing>>> = {
  compute: fromLimits('compute', {
    instances: ['maxTotalInstances', 'totalInstancesUsed'],
    cores: ['maxTotalCores', 'totalCoresUsed'],
    ram: ['maxTotalRAMSize', 'totalRAMUsed'],
    server_groups: ['maxServerGroups', 'totalServerGroupsUsed'],
  }),
  volume: fromLimits('volume', {
    volumes: ['maxTotalVolumes', 'totalVolumesUsed'],
    gigabytes: ['maxTotalVolumeGigabytes', 'totalGigabytesUsed'],
  }),
  async network(cloud) {
    const { project } = await cloud.identity();
    return (await cloud.call<{ quota: Standing }>('network', 'GET', `/quotas/${project.id}/details`)).quota;
  },
};

/** The quota that each resource of a type takes one of, after its service. */
const ONE_EACH: Readonly<Record<string, string>> = {
  'OS::Nova::Server': 'compute instances',
  'OS::Nova::ServerGroup': 'compute server_groups',
  'OS::Nova::FloatingIP': 'network floatingip',
  'OS::Cinder::Volume': 'volume volumes',
  'OS::Neutron::Net': 'network network',
  'OS::Neutron::Subnet': 'network subnet',
  'OS::Neutron::Port': 'network port',
  'OS::Neutron::Router': 'network router',
  'OS::Neutron::RouterInterface': 'network port',
  'OS::Neutron::FloatingIP': 'network floatingip',
  'OS::Neutron::SecurityGroup': 'network security_group',
  'OS::Neutron::SecurityGroupRule': 'network security_group_rule',
};

/** What is not known yet counts as nothing. */
const amount = (read: () => number | undefined): number => ifKnown(read) ?? 0;

async function ofServer(cloud: OpenStack, properties: Properties): Promise<Amounts> {
  const name = ifKnown(() => properties.string('flavor'));
  const flavor = await (name ? find(cloud, FLAVOR, name) : undefined)?.catch(unlessBadName);
  const disks = ifKnown(() => properties.sections('block_device_mapping_v2')) ?? [];
  const sizes = disks.map((disk) =>
    amount(() => (disk.string('volume_id') ? 0 : disk.number('volume_size'))),
  );
  return {
    'compute cores': Number(flavor?.['vcpus'] ?? 0),
    'compute ram': Number(flavor?.['ram'] ?? 0),
    'network port': amount(
      () => properties.sections('networks').filter((nic) => !nic.partial.get('port')).length,
    ),
    'volume volumes': sizes.filter(Boolean).length,
    'volume gigabytes': sizes.reduce((sum, size) => sum + size, 0),
  };
}

async function takenBy(cloud: OpenStack, type: string, properties: Properties): Promise<Amounts> {
  const one = ONE_EACH[type];
  return {
    ...(one && { [one]: 1 }),
    ...(type === 'OS::Nova::Server' && (await ofServer(cloud, properties))),
    ...(type === 'OS::Cinder::Volume' && { 'volume gigabytes': amount(() => properties.number('size')) }),
    ...(type === 'OS::Neutron::SecurityGroup' && {
      'network security_group_rule': 2 + amount(() => properties.sections('rules').length),
    }),
  };
}

async function needsOf(
  cloud: OpenStack,
  resources: readonly ReviewedResource[],
): Promise<Map<string, number>> {
  const needs = new Map<string, number>();
  for (const { type, change, properties, previous } of resources) {
    if (change === 'none') continue;
    const had = change === 'update' && previous ? await takenBy(cloud, type, previous) : {};
    for (const [quota, count] of Object.entries(await takenBy(cloud, type, properties))) {
      const more = count - (had[quota] ?? 0);
      if (more > 0) needs.set(quota, (needs.get(quota) ?? 0) + more);
    }
  }
  return needs;
}

export async function reviewQuotas({ resources, warn }: Review, cloud: OpenStack): Promise<void> {
  if (!warn) return;
  const needs = [...(await needsOf(cloud, resources))].map(
    ([key, count]) => [...key.split(' '), count] as [Service, string, number],
  );
  const risks = Object.entries(READERS).map(async ([service, read]) => {
    const own = needs.filter(([owner]) => owner === service);
    const { title } = SERVICES[service as Service];
    if (own.length === 0 || !(await cloud.has(service as Service))) return [];
    try {
      const standing = await read(cloud);
      return own.flatMap(([, quota, count]) => {
        const { limit = -1, used = 0 } = standing[quota] ?? {};
        return limit >= 0 && used + count > limit
          ? `${title}'s quota "${quota}" would be passed: the plan needs ${count} more, and ${used} of ${limit} are in use`
          : [];
      });
    } catch (error) {
      return [`${title}'s quotas could not be read: ${messageOf(error)}`];
    }
  });
  for (const risk of (await Promise.all(risks)).flat()) warn(risk);
}
