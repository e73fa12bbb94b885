// A server's attributes.
import type { OpenStack } from '../client/client.ts';
import { hasStatus } from '../client/errors.ts';
import { macAddress, privateAddress } from '../neutron/made-up.ts';
import type { Port } from '../neutron/ports.ts';
import { attribute, LIVE, type Attributes } from '../rest/attributes.ts';
import { pathOf, show, type Data, type Item } from '../rest/items.ts';
import { NETWORK, SERVER, SUBNET, type Kind } from '../rest/kinds.ts';
import { madeUpId } from '../rest/same-names.ts';
import type { Nic } from './schema.ts';
import type { Server } from './servers.ts';

const BY_NETWORKS = { mirrors: 'networks' };
/** Long enough for the members of a group to share one reading. */
const SHARED_SECONDS = 5;

const CONSOLES = { novnc: 'vnc', 'spice-html5': 'spice', serial: 'serial' };

async function consoleUrls({ id }: Item, cloud: OpenStack | undefined): Promise<Data> {
  const urls = Object.entries(CONSOLES).map(async ([type, protocol]) => {
    const body = { remote_console: { type, protocol } };
    const reply = await cloud
      ?.call<{ remote_console: Data }>('compute', 'POST', `${pathOf(SERVER, id)}/remote-consoles`, { body })
      .catch((error: unknown) => {
        // The cloud has no console of that type.
        if (!hasStatus(error, 400, 409, 501)) throw error;
      });
    return reply ? [[type, reply.remote_console['url']]] : [];
  });
  return Object.fromEntries((await Promise.all(urls)).flat()) as Data;
}

export const ATTRIBUTES: Attributes = {
  name: attribute('string', 'Its name.'),
  first_address: attribute('string', 'The first address of its first interface.', BY_NETWORKS),
  networks: attribute('map', "Its addresses, by each network's name and by its ID.", BY_NETWORKS),
  addresses: attribute('map', 'The same, with the port, the subnets and the network of each.', BY_NETWORKS),
  instance_name: attribute('string', "The hypervisor's name for it. Only an administrator sees it.", {
    field: 'OS-EXT-SRV-ATTR:instance_name',
  }),
  accessIPv4: attribute('string', 'The IPv4 address that has been noted for reaching it.'),
  accessIPv6: attribute('string', 'The IPv6 address that has been noted for reaching it.'),
  tags: attribute('list', 'Its tags.'),
  console_urls: attribute('map', 'New URLs of its consoles, by type.', LIVE, {
    secret: true,
    of: consoleUrls,
  }),
  os_collect_config: attribute('map', 'Where it polls for its deployments.', LIVE, { secret: true }),
};

interface Interface {
  readonly port: Port;
  readonly network: Data;
  readonly subnets: readonly Data[];
  /** Nova's entries for the floating IPs that lead to it. */
  readonly floating: readonly Data[];
}

function addressesOf(interfaces: readonly Interface[]): Data {
  const addresses = new Map<string, Data[]>();
  for (const { port, network, subnets, floating } of interfaces) {
    const fixed = port.fixed_ips.map(({ ip_address: addr }) => ({
      version: addr.includes(':') ? 6 : 4,
      addr,
      'OS-EXT-IPS:type': 'fixed',
      'OS-EXT-IPS-MAC:mac_addr': port.mac_address,
    }));
    const entries = [...fixed, ...floating].map(
      (one) => ({ ...one, port: port.id, subnets, network }) as Data,
    );
    for (const key of new Set([network['name'], port.network_id]))
      if (typeof key === 'string' && key) addresses.set(key, [...(addresses.get(key) ?? []), ...entries]);
  }
  const networks = [...addresses].map(([key, entries]) => [key, entries.map((one) => one['addr'])]);
  return {
    first_address: interfaces.flatMap(({ port }) => port.fixed_ips)[0]?.ip_address ?? '',
    networks: Object.fromEntries(networks),
    addresses: Object.fromEntries(addresses),
  } as Data;
}

/** From Neutron's ports, since Nova's own list lags behind a change. */
export async function withAddresses(cloud: OpenStack, server: Server, ports: readonly Port[]): Promise<Item> {
  const shared = async (kind: Kind, id: string): Promise<Data> =>
    (await cloud.remember(`${kind.noun} ${id}`, SHARED_SECONDS, () => show(cloud, kind, id))) ?? { id };
  const known = Object.values(server.addresses).flat();
  const interfaces = ports.map(async (port) => ({
    port,
    network: await shared(NETWORK, port.network_id),
    subnets: await Promise.all(port.fixed_ips.map((one) => shared(SUBNET, one.subnet_id))),
    floating: known.filter(
      (one) => one['OS-EXT-IPS:type'] === 'floating' && one['OS-EXT-IPS-MAC:mac_addr'] === port.mac_address,
    ),
  }));
  return { ...server, ...addressesOf(await Promise.all(interfaces)), id: server.id };
}

export function madeUpAddresses(server: string, nics: readonly Nic[]): Data {
  return addressesOf(
    nics.map((nic, index) => {
      const id = madeUpId(nic.port ?? `${server} ${index}`);
      const {
        network: name = 'private',
        subnet = 'subnet',
        fixed_ip: address = privateAddress(madeUpId(`${id} 0`)),
      } = nic;
      const fixed = { subnet_id: madeUpId(subnet), ip_address: address };
      const port = {
        id,
        network_id: madeUpId(name),
        mac_address: macAddress(id),
        device_id: server,
        fixed_ips: [fixed],
      };
      return {
        port,
        network: { id: port.network_id, name },
        subnets: [{ id: fixed.subnet_id, cidr: '10.0.0.0/8' }],
        floating: [],
      };
    }),
  );
}
