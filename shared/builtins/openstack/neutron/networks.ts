// Networks, subnets and the pools that their ranges come from.
import type { ValidationContext } from '../../../plugin.ts';
import { attribute, LIVE, PROJECT, STATUS } from '../rest/attributes.ts';
import { atMostOne, isSet, onlyWith } from '../rest/base-type.ts';
import { ADDRESS_SCOPE, NETWORK, SEGMENT, SUBNET, SUBNET_POOL } from '../rest/kinds.ts';
import {
  among,
  ENABLED,
  flag,
  IN_PLACE,
  integer,
  listOf,
  NAME,
  OWNER,
  reference,
  REQUIRED,
  shaped,
  text,
  within,
} from '../rest/schema.ts';
import {
  IS_ENABLED,
  ITS_NAME,
  neutronItem,
  QOS,
  scheduleOn,
  TAGS,
  VALUE_SPECS,
  ZONE_HINTS,
} from './common.ts';
import { firstAddress } from './made-up.ts';
import { put } from '../rest/items.ts';

const NETWORK_PROPERTIES = {
  name: NAME,
  admin_state_up: ENABLED,
  port_security_enabled: flag('Whether its new ports filter traffic by default.', IN_PLACE, {
    cleared: true,
  }),
  dns_domain: text("The DNS domain of its ports' names.", IN_PLACE, shaped('dns_domain')),
  availability_zone_hints: ZONE_HINTS,
  tags: TAGS,
};

const NETWORK_ATTRIBUTES = {
  status: STATUS,
  subnets: attribute('list', 'The IDs of its subnets.', LIVE),
  segments: attribute('list', 'Its segments.', LIVE, {
    of: (item, cloud) => cloud?.list('network', SEGMENT.path, SEGMENT.many, { network_id: item.id }),
  }),
};

export const net = neutronItem({
  type: 'OS::Neutron::Net',
  description: 'A network.',
  kind: NETWORK,
  properties: {
    ...NETWORK_PROPERTIES,
    shared: flag('Whether all projects can use it.', IN_PLACE, { default: false }),
    qos_policy: QOS,
    dhcp_agent_ids: listOf('The DHCP agents that serve it.', text("An agent's ID."), IN_PLACE, {
      field: false,
    }),
    tenant_id: OWNER,
    value_specs: VALUE_SPECS,
  },
  attributes: {
    ...NETWORK_ATTRIBUTES,
    name: ITS_NAME,
    admin_state_up: IS_ENABLED,
    tenant_id: PROJECT,
    port_security_enabled: attribute('boolean', 'Whether its new ports filter traffic by default.'),
    mtu: attribute('integer', 'Its largest packet, in bytes.'),
    qos_policy_id: attribute('string', 'The ID of its QoS policy.'),
    l2_adjacency: attribute('boolean', 'Whether it is one layer 2 domain.'),
  },
  finish: scheduleOn('dhcp_agent_ids', 'dhcp', 'network'),
  madeUp: () => ({ mtu: 1500 }),
});

export const providerNet = neutronItem({
  type: 'OS::Neutron::ProviderNet',
  description: 'A network on a physical one. It needs an administrator.',
  kind: NETWORK,
  properties: {
    ...NETWORK_PROPERTIES,
    network_type: text(
      'How it is carried.',
      REQUIRED,
      IN_PLACE,
      among('local', 'vlan', 'vxlan', 'gre', 'geneve', 'flat'),
      { field: 'provider:network_type' },
    ),
    physical_network: text('The physical network.', IN_PLACE, { field: 'provider:physical_network' }),
    segmentation_id: text('Its VLAN or tunnel ID.', IN_PLACE, { field: 'provider:segmentation_id' }),
    shared: flag('Whether all projects can use it.', IN_PLACE, { default: true }),
    router_external: flag('Whether routers can have their gateways on it.', IN_PLACE, {
      default: false,
      field: 'router:external',
    }),
  },
  attributes: NETWORK_ATTRIBUTES,
});

const IP_VERSION = integer('4 or 6.', among(4n, 6n), { default: 4n });
const IPV6_MODE = among('dhcpv6-stateful', 'dhcpv6-stateless', 'slaac');
const ADDRESS = text('An address.', REQUIRED, shaped('ip_addr'));

function checkIpv6Modes(context: ValidationContext): void {
  const { properties } = context;
  const [announced, assigned] = [properties.string('ipv6_ra_mode'), properties.string('ipv6_address_mode')];
  if ((announced || assigned) && properties.number('ip_version') !== 6)
    context.error(
      'ipv6_ra_mode and ipv6_address_mode need ip_version: 6',
      announced ? 'ipv6_ra_mode' : 'ipv6_address_mode',
    );
  if (announced && assigned && announced !== assigned)
    context.error('ipv6_ra_mode and ipv6_address_mode must be the same', 'ipv6_address_mode');
}

export const subnet = neutronItem({
  type: 'OS::Neutron::Subnet',
  description: 'A range of addresses on a network.',
  kind: SUBNET,
  properties: {
    name: NAME,
    network: reference(NETWORK, 'Its network.', REQUIRED, { field: 'network_id', formerly: ['network_id'] }),
    cidr: text('Its range.', shaped('net_cidr')),
    subnetpool: reference(SUBNET_POOL, 'The pool to take its range from.', { field: 'subnetpool_id' }),
    prefixlen: integer('The size of a range from a pool.', within(0)),
    ip_version: IP_VERSION,
    gateway_ip: text('Its gateway. By default the first address; with null or empty text, none.', IN_PLACE, {
      emptyCounts: true,
      cleared: undefined,
    }),
    enable_dhcp: flag('Whether DHCP serves it.', IN_PLACE, { default: true }),
    dns_nameservers: listOf('The name servers that DHCP announces.', text('An address.'), IN_PLACE),
    // With no pool at all, no port could get an address.
    allocation_pools: listOf(
      'The ranges that ports get addresses from.',
      { start: ADDRESS, end: ADDRESS },
      IN_PLACE,
      { cleared: undefined },
    ),
    host_routes: listOf(
      'The routes that DHCP announces.',
      { destination: text('A range.', REQUIRED, shaped('net_cidr')), nexthop: ADDRESS },
      IN_PLACE,
    ),
    ipv6_ra_mode: text('What the router announces.', IPV6_MODE),
    ipv6_address_mode: text('How ports get their addresses.', IPV6_MODE),
    segment: reference(SEGMENT, 'The segment of a routed network that it is on.', IN_PLACE, {
      field: 'segment_id',
    }),
    tenant_id: OWNER,
    tags: TAGS,
    value_specs: VALUE_SPECS,
  },
  attributes: {
    name: ITS_NAME,
    network_id: attribute('string', 'The ID of its network.'),
    tenant_id: PROJECT,
    cidr: attribute('string', 'Its range.'),
    ip_version: attribute('integer', '4 or 6.'),
    gateway_ip: attribute('string', 'Its gateway.'),
    enable_dhcp: attribute('boolean', 'Whether DHCP serves it.'),
    allocation_pools: attribute('list', 'The ranges that ports get addresses from.'),
    dns_nameservers: attribute('list', 'Its name servers.'),
    host_routes: attribute('list', 'Its routes.'),
  },
  checks: [
    (context) => {
      if (!['cidr', 'subnetpool', 'value_specs'].some((name) => isSet(context.properties, name)))
        context.error('It needs cidr or subnetpool');
    },
    atMostOne('cidr', 'prefixlen'),
    onlyWith('prefixlen', 'subnetpool'),
    checkIpv6Modes,
  ],
  fixedName: (properties) =>
    isSet(properties, 'cidr') ? `${properties.string('network')} ${properties.string('cidr')}` : undefined,
  body: (members) => (members['gateway_ip'] === '' ? { ...members, gateway_ip: null } : members),
  // Neutron gives a subnet from a pool a gateway, whatever it was asked.
  async finish({ cloud, wanted }, item) {
    if ('gateway_ip' in wanted && !wanted['gateway_ip'] && item['gateway_ip'])
      Object.assign(item, await put(cloud, SUBNET, item.id, { gateway_ip: null }));
  },
  madeUp: ({ cidr = '10.0.0.0/24', gateway_ip: gateway }) => ({
    cidr,
    gateway_ip: gateway ?? firstAddress(cidr),
  }),
});

const length = (description: string) => integer(description, IN_PLACE, within(0));

export const subnetPool = neutronItem({
  type: 'OS::Neutron::SubnetPool',
  description: 'Ranges for subnets to take theirs from.',
  kind: SUBNET_POOL,
  properties: {
    name: NAME,
    prefixes: listOf(
      'Its ranges. An update can only add to them.',
      text('A range.', shaped('net_cidr')),
      REQUIRED,
      IN_PLACE,
      {
        constraints: [{ kind: 'length', min: 1n }],
      },
    ),
    address_scope: reference(ADDRESS_SCOPE, 'Its address scope.', IN_PLACE, { field: 'address_scope_id' }),
    default_quota: length('How much of it one project may take.'),
    default_prefixlen: length('The prefix length of a subnet that asks for none.'),
    min_prefixlen: length('The shortest prefix of a subnet.'),
    max_prefixlen: length('The longest prefix of a subnet.'),
    is_default: flag("Whether it is the cloud's default pool.", IN_PLACE, { default: false }),
    shared: flag('Whether all projects can use it.', { default: false }),
    tenant_id: OWNER,
    tags: TAGS,
  },
  // Neutron merges ranges that adjoin, so they cannot be compared with the template's.
  inspect({ drift }) {
    delete drift['prefixes'];
  },
});

export const addressScope = neutronItem({
  type: 'OS::Neutron::AddressScope',
  description: 'Subnet pools whose ranges do not overlap.',
  kind: ADDRESS_SCOPE,
  mark: ['name'],
  properties: {
    name: NAME,
    shared: flag('Whether all projects can use it.', IN_PLACE, { default: false }),
    ip_version: IP_VERSION,
    tenant_id: OWNER,
  },
});
