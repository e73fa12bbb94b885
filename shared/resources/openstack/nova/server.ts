import type { Properties } from '../../../definition/properties.ts';
import { isMap, type PartialValue } from '../../../template/values.ts';
import { given, NotYet } from '../../aws/direct/ec2/job.ts';
import { addressAt, idFrom } from '../../aws/direct/ec2/made-up.ts';
import { gone } from '../../aws/errors.ts';
import { isLoopback } from '../../common/loopback.ts';
import { mapped, zoneOf } from '../lookup.ts';
import { associate, dissociate } from '../neutron/floating.ts';
import {
  applyPort,
  describeInterface,
  factsOf,
  portWithId,
  removePort,
  settlePort,
  type Port,
} from '../neutron/interfaces.ts';
import { settingsOf } from '../neutron/ports.ts';
import { siteFor } from '../neutron/sites.ts';
import { afterSubnets } from '../ordering.ts';
import { attributes } from '../schema.ts';
import { defaultNetwork } from '../table.ts';
import { mappedType, report, taskAction, type MappedType, type Task } from '../task.ts';
import { CHECKS } from './checks.ts';
import { releaseDevices } from './devices.ts';
import {
  attachVolumes,
  bringTo,
  findInstance,
  launch,
  livingInstance,
  resize,
  retag,
  stateOf,
  terminate,
  type ServerTask,
} from './instances.ts';
import { PROPERTIES, type NetworkChoice, type ServerProperties } from './schema.ts';
import { collectorSettings, resourceMetadata, serve, serverName, userData } from './user-data.ts';

type Nic = Pick<Required<Port>, 'site' | 'made' | 'networkNames'> & { readonly owner?: string };

function choicesOf({ wanted: { networks = [] } }: ServerTask): readonly NetworkChoice[] {
  return networks.length > 0 ? networks : [{}];
}

async function givenPort(task: Task, name: string): Promise<Nic> {
  const id = mapped(task.context, 'port', name);
  const { made, ...port } = (await portWithId(task.context, id)) ?? {};
  if (made) return { ...(port as Port), made };
  const real = task.simulated ? undefined : await describeInterface(task, id);
  if (!real && !task.simulated) throw gone('interface', id);
  const site = await siteFor(task, { subnet: real?.SubnetId ?? idFrom('subnet', id) });
  return {
    site,
    networkNames: [site.id],
    made: real ? factsOf(real) : { id, mac: '02:00:00:00:00:00', addresses: [addressAt(undefined, id)] },
  };
}

async function nicsOf(task: ServerTask): Promise<Nic[]> {
  const { context, wanted, id } = task;
  const nics: Nic[] = [];
  for (const [index, choice] of choicesOf(task).entries()) {
    const { port, subnet, fixed_ip: address, network = choice.uuid } = choice;
    const request = {
      name: serverName(context),
      network:
        network ??
        (subnet === undefined ? defaultNetwork(context.stack.environment.parameterDefaults) : undefined),
      fixed: [{ subnet, address }],
      groups: wanted.security_groups?.length ? wanted.security_groups : undefined,
      ...settingsOf(choice.port_extra_properties),
    };
    nics.push(
      await (port === undefined ? applyPort(task, `${id}-${index}`, request) : givenPort(task, port)),
    );
  }
  return nics;
}

function checkZones({ context, wanted, simulated }: ServerTask, nics: readonly Nic[]): void {
  const asked =
    wanted.availability_zone === undefined ? 'default' : mapped(context, 'zone', wanted.availability_zone);
  const zone = asked === 'default' ? nics[0]?.site.zone : zoneOf(context, asked);
  const stray = nics.find(({ site }) => site.zone !== zone);
  if (stray && !simulated)
    throw new Error(`It is to be in ${zone}, but its subnet ${stray.site.id} is in ${stray.site.zone}`);
}

function reportServer(task: ServerTask, nics: readonly Nic[]): void {
  const addresses = new Map<string, object[]>();
  const networks = new Map<string, string[]>();
  for (const { networkNames, made, site } of nics) {
    const details = made.addresses.map((addr) => ({
      addr,
      version: 4,
      port: made.id,
      subnets: [{ id: site.id, cidr: site.cidr }],
      'OS-EXT-IPS:type': 'fixed',
      'OS-EXT-IPS-MAC:mac_addr': made.mac,
    }));
    for (const name of networkNames) {
      addresses.set(name, [...(addresses.get(name) ?? []), ...details]);
      networks.set(name, [...(networks.get(name) ?? []), ...made.addresses]);
    }
  }
  report(task, {
    name: serverName(task.context),
    instance_name: task.found.physicalId ?? task.context.physicalId,
    first_address: nics[0]?.made.addresses[0] ?? '',
    networks: Object.fromEntries(networks),
    addresses: Object.fromEntries(addresses),
    accessIPv4: '',
    accessIPv6: '',
    console_urls: {},
    tags: task.wanted.tags ?? [],
  });
}

async function checkReach({ context, ec2 }: Task): Promise<void> {
  const endpoint = await ec2.config.endpoint?.();
  const cloud = endpoint ? `http://${endpoint.hostname}` : process.env.AWS_ENDPOINT_URL;
  if (isLoopback(context.signalUrl) && !isLoopback(cloud))
    throw new Error(
      'Its user data is too large for EC2 even when compressed, and it cannot fetch it from a loopback URL. Deploy Calor on AWS',
    );
}

async function boot(task: ServerTask, nics: readonly Nic[]): Promise<void> {
  const { context, found, notes, ec2 } = task;
  if (!context.physicalId?.startsWith('i-')) {
    const { bytes, isFetched } = await userData(context);
    if (isFetched) await checkReach(task);
    found.physicalId =
      (await findInstance(task))?.InstanceId ?? (await launch(task, given(nics[0]).made.id, bytes));
    notes['isLaunched'] = true;
    throw new NotYet(undefined, 0);
  }
  const instance = await livingInstance(task);
  if (stateOf(instance) === 'pending') throw new NotYet('It is starting');
  for (const [DeviceIndex, { made }] of nics.entries()) {
    const isAttached = instance.NetworkInterfaces?.some(
      ({ NetworkInterfaceId }) => NetworkInterfaceId === made.id,
    );
    if (!isAttached)
      await ec2.attachNetworkInterface({
        InstanceId: instance.InstanceId,
        NetworkInterfaceId: made.id,
        DeviceIndex,
      });
  }
  await attachVolumes(task, instance);
  await retag(task, instance);
  await resize(task, instance);
}

async function apply(task: ServerTask): Promise<void> {
  const nics = await nicsOf(task);
  checkZones(task, nics);
  if (task.simulated) task.found.physicalId = idFrom('i', task.id);
  else await boot(task, nics);
  for (const [index, { floating_ip: floating }] of choicesOf(task).entries()) {
    const { made, owner } = given(nics[index]);
    if (floating !== undefined)
      await associate(task, {
        owner: `${task.id}-${index}`,
        allocationId: mapped(task.context, 'floatingIp', floating),
        portId: made.id,
      });
    // Only now that it is attached can it be given an address to reach out from.
    else if (owner !== undefined && index === 0) await settlePort(task, owner);
  }
  reportServer(task, nics);
}

async function remove(task: ServerTask): Promise<void> {
  const owners = choicesOf(task).map((_, index) => `${task.id}-${index}`);
  for (const owner of owners) await dissociate(task, owner);
  if (!task.simulated) await terminate(task);
  for (const owner of owners) await removePort(task, owner);
  for (const key of [task.id, task.context.physicalId ?? '']) await releaseDevices(task, key, task.id);
}

async function inspect(task: ServerTask): Promise<void> {
  if (task.simulated) return;
  const instance = await livingInstance(task);
  // An external server has no other way to its attributes.
  if (task.id !== instance.InstanceId) return;
  const real = (instance.NetworkInterfaces ?? []).toSorted(
    (a, b) => (a.Attachment?.DeviceIndex ?? 0) - (b.Attachment?.DeviceIndex ?? 0),
  );
  reportServer(task, await Promise.all(real.map((one) => givenPort(task, given(one.NetworkInterfaceId)))));
}

function replaces({ properties, previous }: Record<'properties' | 'previous', Properties>): boolean {
  const differs = (name: string): boolean =>
    (properties.string(name) ?? '') !== (previous.string(name) ?? '');
  if (properties.string('user_data_update_policy') !== 'IGNORE' && differs('user_data')) return true;
  return properties.string('flavor_update_policy') === 'REPLACE' && differs('flavor');
}

function switchTo(goal: 'running' | 'stopped'): ReturnType<typeof taskAction> {
  return taskAction(async (task) =>
    task.simulated ? undefined : bringTo(task, await livingInstance(task), goal),
  );
}

const base = mappedType<ServerProperties>({
  type: 'Calor::Nova::Server',
  description: 'An EC2 instance, with an interface for each of its networks.',
  prefix: 'server',
  properties: PROPERTIES,
  attributes: {
    ...attributes({
      string: {
        name: 'Its name.',
        instance_name: "The instance's ID.",
        first_address: 'The private address of its first interface.',
        accessIPv4: 'Always empty.',
        accessIPv6: 'Always empty.',
      },
      map: {
        networks: "Its private addresses, by each network's name and ID.",
        addresses: 'The same, with the port and MAC address of each.',
        console_urls: 'Always empty.',
      },
      list: { tags: 'As given.' },
    }),
    os_collect_config: { type: 'map', description: 'Where it polls for its metadata.', secret: true },
  },
  checks: CHECKS,
  dependencies: afterSubnets,
  replaces,
  // EC2 cannot take a port away from the server that is being replaced.
  fixedName: (properties) =>
    properties
      .sections('networks')
      .map((choice) => choice.string('port'))
      .find(Boolean),
  apply,
  remove,
  inspect,
});

export const server: MappedType = {
  ...base,
  suspend: switchTo('stopped'),
  resume: switchTo('running'),
  attribute: (context, name) => (name === 'os_collect_config' ? collectorSettings(context) : null),
  metadata: resourceMetadata,
  serve,
};

/** Whether a resource is a server that must be able to reach Calor. */
export function pollsForDeployments(type: string, properties: PartialValue): boolean {
  return (
    type === server.type && isMap(properties) && properties.get('user_data_format') === 'SOFTWARE_CONFIG'
  );
}
