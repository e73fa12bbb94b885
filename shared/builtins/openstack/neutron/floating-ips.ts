// Floating IPs, in Neutron's types and in Nova's older ones.
import type { OpenStack } from '../client/client.ts';
import { unlessMissing } from '../client/errors.ts';
import { attribute, LIVE, PROJECT } from '../rest/attributes.ts';
import { onlyWith } from '../rest/base-type.ts';
import { holdOnly, linkKey } from '../rest/holders.ts';
import { list, put, show, type Data, type Item } from '../rest/items.ts';
import { FLOATING_IP, NETWORK, PORT, SERVER, SUBNET } from '../rest/kinds.ts';
import { idFor } from '../rest/known-ids.ts';
import { linkType, type LinkType } from '../rest/link-type.ts';
import { IN_PLACE, reference, REQUIRED, shaped, text, type Fields } from '../rest/schema.ts';
import { neutronItem, VALUE_SPECS } from './common.ts';
import { privateAddress, publicAddress } from './made-up.ts';
import { isWritten, routerLinks, subnetsUnder } from './ordering.ts';
import { portsOf } from './ports.ts';

export function associationKey({ floating, port_id: port }: Association): string {
  return linkKey('association', [floating, port]);
}

const ITS_PORT = reference(PORT, 'The port that it leads to.', IN_PLACE);
const FIXED_ADDRESS = text("Which of the port's addresses it leads to.", IN_PLACE, shaped('ip_addr'), {
  cleared: undefined,
});

const PROPERTIES: Fields = {
  floating_network: reference(NETWORK, 'The external network.', REQUIRED, {
    field: 'floating_network_id',
    formerly: ['floating_network_id'],
  }),
  floating_subnet: reference(SUBNET, 'The subnet to take it from.', { field: 'subnet_id' }),
  floating_ip_address: text('The address. By default a free one.', shaped('ip_addr')),
  port_id: ITS_PORT,
  fixed_ip_address: FIXED_ADDRESS,
  dns_name: text('Its name in DNS.', IN_PLACE, shaped('rel_dns_name')),
  dns_domain: text('The domain of that name.', IN_PLACE, shaped('dns_domain')),
  value_specs: { ...VALUE_SPECS, update: 'replace' },
};

function madeUp({ id, port_id: port, floating_ip_address: address = publicAddress(id) }: Item): Data {
  return {
    floating_ip_address: address,
    ...(typeof port === 'string' && { fixed_ip_address: privateAddress(port) }),
  };
}

export const floatingIp = neutronItem({
  type: 'OS::Neutron::FloatingIP',
  description: 'An address on an external network that can lead to a port.',
  kind: FLOATING_IP,
  properties: PROPERTIES,
  attributes: {
    floating_ip_address: attribute('string', 'The address.'),
    floating_network_id: attribute('string', 'The ID of its network.'),
    tenant_id: PROJECT,
    port_id: attribute('string', 'The ID of the port that it leads to.', LIVE),
    fixed_ip_address: attribute('string', 'The address that it leads to.', LIVE),
    router_id: attribute('string', 'The ID of the router between the two.', LIVE),
  },
  checks: [onlyWith('fixed_ip_address', 'port_id')],
  after: (subject) => [
    ...subnetsUnder(subject, PROPERTIES, 'floating_network'),
    ...(isWritten(subject, 'port_id') ? routerLinks(subject) : []),
  ],
  fixedName(properties) {
    const address = properties.string('floating_ip_address');
    if (address || !properties.string('port_id')) return address;
    // A port's address takes only one from each external network.
    return ['port_id', 'fixed_ip_address', 'floating_network']
      .map((name) => properties.string(name))
      .join(' ');
  },
  // Neutron takes the port and its address only together.
  async body(members, job) {
    const { port_id: port, fixed_ip_address: fixed } = job.wanted;
    if (typeof port !== 'string' || !(members['port_id'] ?? members['fixed_ip_address'])) return members;
    return { ...members, port_id: await idFor(job, PORT, port), fixed_ip_address: fixed };
  },
  finish: (job, { id, port_id: port }) =>
    holdOnly(
      job,
      job.wanted['port_id'] && typeof port === 'string'
        ? [associationKey({ floating: id, port_id: port })]
        : [],
    ),
  beforeDelete: (job) => holdOnly(job, []),
  madeUp,
});

export const novaFloatingIp = neutronItem({
  type: 'OS::Nova::FloatingIP',
  description: 'The older form of OS::Neutron::FloatingIP.',
  kind: FLOATING_IP,
  properties: {
    pool: reference(NETWORK, 'The external network. By default the only one.', {
      field: 'floating_network_id',
    }),
  },
  attributes: {
    ip: attribute('string', 'The address.', { field: 'floating_ip_address' }),
    pool: attribute('string', 'The ID of its network.', { field: 'floating_network_id' }),
  },
  async body(members, { cloud, previous }) {
    if (previous || members['floating_network_id']) return members;
    const [only, other] = await list(cloud, NETWORK, { 'router:external': true });
    if (!only || other)
      throw new Error(
        `The cloud has ${only ? 'several external networks. Name one, as pool' : 'no external network'}`,
      );
    return { floating_network_id: only.id };
  },
  madeUp,
});

export type Association = {
  readonly floating: string;
  readonly port_id: string;
  readonly fixed_ip_address?: string;
};

async function leadsTo(link: Association, cloud: OpenStack): Promise<boolean> {
  const found = await show(cloud, FLOATING_IP, link.floating);
  const { port_id: port, fixed_ip_address: fixed = found?.['fixed_ip_address'] } = link;
  return found?.['port_id'] === port && found['fixed_ip_address'] === fixed;
}

export function associate(
  cloud: OpenStack,
  { floating, port_id, fixed_ip_address }: Association,
): Promise<unknown> {
  return put(cloud, FLOATING_IP, floating, { port_id, fixed_ip_address });
}

/** Leaves it alone if it has been moved to another port. */
export async function dissociate(cloud: OpenStack, link: Association): Promise<void> {
  if (await leadsTo(link, cloud))
    await put(cloud, FLOATING_IP, link.floating, { port_id: null }).catch(unlessMissing);
}

const ASSOCIATION: Omit<LinkType<Association>, 'type' | 'description' | 'properties'> = {
  service: 'network',
  noun: 'association',
  after: routerLinks,
  key: ({ floating, port_id: port }) => [floating, port],
  // An address that moves is never without a port. But a port takes only one.
  addsFirst: (before, after) => before.port_id !== after.port_id,
  isThere: leadsTo,
  add: (link, { cloud }) => associate(cloud, link),
  remove: (link, { cloud }) => dissociate(cloud, link),
};

const ITS_FLOATING_IP = text('The ID of the floating IP.', REQUIRED, IN_PLACE, { field: 'floating' });

export const floatingIpAssociation = linkType<Association>({
  ...ASSOCIATION,
  type: 'OS::Neutron::FloatingIPAssociation',
  description: 'Leads a floating IP to a port.',
  properties: {
    floatingip_id: ITS_FLOATING_IP,
    port_id: { ...ITS_PORT, ...REQUIRED },
    fixed_ip_address: FIXED_ADDRESS,
  },
});

export const novaFloatingIpAssociation = linkType<Association & { readonly server_id?: string }>({
  ...ASSOCIATION,
  type: 'OS::Nova::FloatingIPAssociation',
  description: "Leads a floating IP to a server's oldest port with an IPv4 address.",
  properties: {
    floating_ip: ITS_FLOATING_IP,
    server_id: reference(SERVER, 'The server.', REQUIRED, IN_PLACE),
  },
  async complete(link, cloud) {
    const ports = await portsOf(cloud, link.server_id ?? '');
    const first = ports.find(({ fixed_ips: fixed }) => fixed.some((one) => one.ip_address.includes('.')));
    if (!first) throw new Error(`The server ${link.server_id} has no port with an IPv4 address`);
    return { ...link, port_id: first.id };
  },
});
