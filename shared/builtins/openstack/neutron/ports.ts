import { attribute, LIVE, PROJECT, STATUS } from '../rest/attributes.ts';
import { isSet } from '../rest/base-type.ts';
import { isArray, isObject } from '../rest/fields.ts';
import { existing, idOf, list, type Data, type Item } from '../rest/items.ts';
import { changed, type Job } from '../rest/job.ts';
import { NETWORK, PORT, SECURITY_GROUP, SUBNET } from '../rest/kinds.ts';
import { madeUpId } from '../rest/same-names.ts';
import {
  among,
  ENABLED,
  flag,
  IN_PLACE,
  listOf,
  NAME,
  OWNER,
  reference,
  REQUIRED,
  shaped,
  text,
  type Fields,
} from '../rest/schema.ts';
import { IS_ENABLED, ITS_NAME, neutronItem, QOS, TAGS, VALUE_SPECS } from './common.ts';
import { macAddress, privateAddress } from './made-up.ts';
import { subnetsUnder } from './ordering.ts';
import type { Json } from '../../../plugin.ts';
import type { OpenStack } from '../client/client.ts';

export type FixedIp = { readonly subnet_id: string; readonly ip_address: string };

export type Port = Item & {
  readonly network_id: string;
  readonly mac_address: string;
  readonly device_id: string;
  readonly fixed_ips: readonly FixedIp[];
};

/** Oldest first. */
export async function portsOf(cloud: OpenStack, server: string): Promise<Port[]> {
  const ports = await list<Port>(cloud, PORT, { device_id: server });
  const age = (port: Port): string => JSON.stringify([port['created_at'], port.id]);
  return ports.sort((a, b) => age(a).localeCompare(age(b)));
}

export const FIXED_IPS: Fields = {
  subnet: reference(SUBNET, 'The subnet to take it from.', { field: 'subnet_id', formerly: ['subnet_id'] }),
  ip_address: text('The address. By default a free one.', shaped('ip_addr')),
};

/** What a server can also say of a port that it makes. */
export const PORT_SETTINGS: Fields = {
  admin_state_up: ENABLED,
  mac_address: text('Its MAC address. By default a new one.', shaped('mac_addr')),
  allowed_address_pairs: listOf(
    'Other addresses that it may send from.',
    {
      ip_address: text('An address or a range.', REQUIRED, shaped('ip_or_cidr')),
      mac_address: text("A MAC address. By default the port's.", shaped('mac_addr')),
    },
    IN_PLACE,
  ),
  'binding:vnic_type': text(
    'The kind of interface.',
    IN_PLACE,
    { default: 'normal' },
    among(
      'normal',
      'direct',
      'macvtap',
      'direct-physical',
      'baremetal',
      'virtio-forwarder',
      'smart-nic',
      'vdpa',
      'remote-managed',
    ),
  ),
  port_security_enabled: flag('Whether it filters traffic. By default as its network says.', IN_PLACE, {
    cleared: true,
  }),
  qos_policy: QOS,
  propagate_uplink_status: flag('Whether a virtual function follows the state of its link.', IN_PLACE),
  no_fixed_ips: flag('Whether it has no address.', IN_PLACE, { default: false, field: false }),
  value_specs: VALUE_SPECS,
};

const PROPERTIES: Fields = {
  name: NAME,
  network: reference(NETWORK, 'Its network.', REQUIRED, { field: 'network_id', formerly: ['network_id'] }),
  fixed_ips: listOf(
    'Its addresses. By default one of each version that its network has.',
    FIXED_IPS,
    IN_PLACE,
    { cleared: undefined },
  ),
  security_groups: listOf(
    'Its security groups. By default "default"; with an empty list, none.',
    reference(SECURITY_GROUP, 'A group.'),
    IN_PLACE,
    { emptyCounts: true },
  ),
  device_id: text('What it is attached to.', IN_PLACE),
  device_owner: text('The kind of thing that it is attached to.', IN_PLACE),
  dns_name: text('Its name in DNS.', IN_PLACE, shaped('dns_name')),
  replacement_policy: text(
    'With REPLACE_ALWAYS, every update of the stack replaces it.',
    IN_PLACE,
    among('AUTO', 'REPLACE_ALWAYS'),
    { field: false },
  ),
  tenant_id: OWNER,
  tags: TAGS,
  ...PORT_SETTINGS,
};

/** One of each version that its network has, as a new port gets. */
async function usualAddresses({ cloud, id }: Job): Promise<Json> {
  const subnets = await list(cloud, SUBNET, {
    network_id: (await existing<Port>(cloud, PORT, id)).network_id,
  });
  const firsts = new Map(subnets.toReversed().map((one) => [one['ip_version'], one.id]));
  return [...firsts.values()].map((subnet) => ({ subnet_id: subnet }));
}

async function body(members: Data, job: Job): Promise<Data> {
  const { wanted, previous, cloud } = job;
  const losesAddresses = wanted['no_fixed_ips'] === true && (!previous || changed(job, 'no_fixed_ips'));
  const regainsAddresses = changed(job, 'no_fixed_ips') && !wanted['no_fixed_ips'] && !wanted['fixed_ips'];
  const isUnfiltered = wanted['port_security_enabled'] === false;
  // Left out, they would stay as they were, and not become what a new port has.
  const resetsGroups =
    wanted['security_groups'] === undefined &&
    (changed(job, 'security_groups') || (isUnfiltered && changed(job, 'port_security_enabled')));
  return {
    ...members,
    ...(losesAddresses && { fixed_ips: [] }),
    ...(regainsAddresses && { fixed_ips: await usualAddresses(job) }),
    ...(resetsGroups && {
      security_groups: isUnfiltered ? [] : [await idOf(cloud, SECURITY_GROUP, 'default')],
    }),
  };
}

export const port = neutronItem({
  type: 'OS::Neutron::Port',
  description: 'An interface on a network.',
  kind: PORT,
  properties: PROPERTIES,
  attributes: {
    name: ITS_NAME,
    status: STATUS,
    admin_state_up: IS_ENABLED,
    tenant_id: PROJECT,
    network_id: attribute('string', 'The ID of its network.'),
    mac_address: attribute('string', 'Its MAC address.'),
    fixed_ips: attribute('list', 'Its addresses, each with ip_address and subnet_id.', {
      follows: ['no_fixed_ips'],
    }),
    security_groups: attribute('list', 'The IDs of its security groups.', {
      follows: ['port_security_enabled'],
    }),
    allowed_address_pairs: attribute('list', 'The other addresses that it may send from.'),
    port_security_enabled: attribute('boolean', 'Whether it filters traffic.'),
    qos_policy_id: attribute('string', 'The ID of its QoS policy.'),
    propagate_uplink_status: attribute('boolean', 'Whether it follows the state of its link.'),
    device_id: attribute('string', 'What it is attached to.', LIVE),
    device_owner: attribute('string', 'The kind of thing that it is attached to.', LIVE),
    dns_assignment: attribute('list', 'Its names in DNS.', LIVE),
    network: attribute('map', 'All that Neutron says of its network.', LIVE, {
      of: (item, cloud) =>
        cloud ? existing(cloud, NETWORK, (item as Port).network_id) : { id: item['network_id'], mtu: 1500 },
    }),
    subnets: attribute('list', 'All that Neutron says of the subnet of each address.', LIVE, {
      of(item, cloud) {
        const ids = (item as Port).fixed_ips.map((one) => one.subnet_id);
        return cloud
          ? Promise.all(ids.map((id) => existing(cloud, SUBNET, id)))
          : ids.map((id) => ({ id, cidr: '10.0.0.0/8', gateway_ip: '10.0.0.1', ip_version: 4 }));
      },
    }),
  },
  checks: [
    (context) => {
      const { properties } = context;
      if (properties.boolean('no_fixed_ips') && isSet(properties, 'fixed_ips'))
        context.error('It cannot have both fixed_ips and no_fixed_ips', 'no_fixed_ips');
    },
  ],
  after: (subject) => subnetsUnder(subject, PROPERTIES, 'network'),
  replaces: ({ properties }) => properties.string('replacement_policy') === 'REPLACE_ALWAYS',
  fixedName(properties) {
    const address = properties
      .sections('fixed_ips')
      .map((one) => one.string('ip_address'))
      .find(Boolean);
    return address && `${properties.string('network')} ${address}`;
  },
  body,
  madeUp({ id, fixed_ips: given, mac_address: mac = macAddress(id) }) {
    const fixed = (isArray(given) ? given : [{}]).map((one, index) => ({
      subnet_id: madeUpId('subnet'),
      ip_address: privateAddress(madeUpId(`${id} ${index}`)),
      ...(isObject(one) && one),
    }));
    return { fixed_ips: fixed, mac_address: mac };
  },
});
