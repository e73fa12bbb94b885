// Load balancers and their listeners.
import { privateAddress } from '../neutron/made-up.ts';
import { attribute, LIVE } from '../rest/attributes.ts';
import { isSet } from '../rest/base-type.ts';
import { isArray, isObject } from '../rest/fields.ts';
import { existing, type Item } from '../rest/items.ts';
import { BALANCER_FLAVOR, LISTENER, LOAD_BALANCER, POOL, PROJECT, SUBNET } from '../rest/kinds.ts';
import { madeUpId } from '../rest/same-names.ts';
import {
  among,
  DESCRIPTION,
  ENABLED,
  IN_PLACE,
  integer,
  listOf,
  NAME,
  reference,
  REQUIRED,
  shaped,
  text,
  within,
} from '../rest/schema.ts';
import { eitherOf, octaviaItem, PROJECT_ID } from './common.ts';

export const PORT_NUMBER = within(1, 65535);
export const PROTOCOL = text(
  'Its protocol.',
  REQUIRED,
  among('TCP', 'HTTP', 'HTTPS', 'TERMINATED_HTTPS', 'PROXY', 'UDP', 'SCTP'),
);

/** Octavia lists an item's relations as `{id}`. */
function idsUnder(item: Item, member: string): unknown[] {
  const related = item[member];
  return isArray(related) ? related.filter(isObject).map((one) => one['id']) : [];
}

export const loadBalancer = octaviaItem({
  type: 'LoadBalancer',
  description: 'A load balancer, with an address on a subnet.',
  kind: LOAD_BALANCER,
  properties: {
    name: NAME,
    description: DESCRIPTION,
    vip_subnet: reference(SUBNET, 'The subnet of its address.', REQUIRED, { field: 'vip_subnet_id' }),
    vip_address: text('Its address. By default a free one.', shaped('ip_addr')),
    provider: text('The driver that implements it.'),
    flavor: reference(BALANCER_FLAVOR, 'Its flavor.', { field: 'flavor_id' }),
    availability_zone: text('Its availability zone.'),
    admin_state_up: ENABLED,
    tenant_id: reference(PROJECT, 'The project that owns it. Only an administrator can name another.', {
      field: 'project_id',
    }),
  },
  attributes: {
    vip_address: attribute('string', 'Its address.'),
    vip_port_id: attribute('string', 'The ID of the port that has its address.'),
    vip_subnet_id: attribute('string', 'The ID of the subnet of its address.'),
    flavor_id: attribute('string', 'The ID of its flavor.'),
    pools: attribute('list', 'Its pools.', LIVE),
  },
  fixedName(properties) {
    const address = properties.string('vip_address');
    return address && `${address} on ${properties.string('vip_subnet')}`;
  },
  madeUp: ({ id, vip_address: address }) => ({
    vip_address: address ?? privateAddress(id),
    vip_port_id: madeUpId(`port of ${id}`),
    pools: [],
  }),
});

export const listener = octaviaItem({
  type: 'Listener',
  description: 'A port that a load balancer listens on.',
  kind: LISTENER,
  properties: {
    name: NAME,
    description: DESCRIPTION,
    loadbalancer: reference(LOAD_BALANCER, 'Its load balancer. By default that of its pool.', {
      field: 'loadbalancer_id',
    }),
    default_pool: reference(POOL, 'The pool that it forwards to.', IN_PLACE, { field: 'default_pool_id' }),
    protocol: PROTOCOL,
    protocol_port: integer('The port.', REQUIRED, PORT_NUMBER),
    connection_limit: integer(
      'How many connections it takes at once. -1 is no limit.',
      IN_PLACE,
      within(-1),
      { default: -1n },
    ),
    allowed_cidrs: listOf(
      'Who may connect. By default anyone.',
      text('A range.', shaped('net_cidr')),
      IN_PLACE,
    ),
    default_tls_container_ref: text("The URL of its certificate's secret or container.", IN_PLACE, {
      cleared: null,
    }),
    sni_container_refs: listOf('More certificates, chosen by host name.', text('A URL.'), IN_PLACE),
    admin_state_up: ENABLED,
    tenant_id: PROJECT_ID,
  },
  attributes: {
    loadbalancers: attribute('list', 'Its load balancer, as a list of one {id}.'),
    default_pool_id: attribute('string', 'The ID of the pool that it forwards to.', LIVE),
  },
  checks: [
    eitherOf('loadbalancer', 'default_pool'),
    (context) => {
      const { properties } = context;
      if (
        properties.string('protocol') === 'TERMINATED_HTTPS' &&
        !isSet(properties, 'default_tls_container_ref')
      )
        context.error('The protocol TERMINATED_HTTPS needs default_tls_container_ref', 'protocol');
    },
  ],
  fixedName(properties) {
    const [balancer, protocol] = [properties.string('loadbalancer'), properties.string('protocol')];
    const transport = protocol === 'UDP' || protocol === 'SCTP' ? protocol : 'TCP';
    return balancer && `${transport} port ${properties.number('protocol_port')} of ${balancer}`;
  },
  async body(members, { cloud, previous }) {
    const pool = members['default_pool_id'];
    if (previous || members['loadbalancer_id'] !== undefined || typeof pool !== 'string') return members;
    const [balancer] = idsUnder(await existing(cloud, POOL, pool), 'loadbalancers');
    return { ...members, loadbalancer_id: String(balancer) };
  },
  madeUp: ({ loadbalancer_id: id = null }) => ({ loadbalancers: [{ id }] }),
});
