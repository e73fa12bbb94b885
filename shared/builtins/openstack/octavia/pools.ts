// Pools, their members and their health monitors.
import type { ValidationContext } from '../../../plugin.ts';
import { attribute, LIVE } from '../rest/attributes.ts';
import { isSet } from '../rest/base-type.ts';
import { kind, LISTENER, LOAD_BALANCER, POOL, SUBNET } from '../rest/kinds.ts';
import {
  among,
  DESCRIPTION,
  ENABLED,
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
} from '../rest/schema.ts';
import { PORT_NUMBER, PROTOCOL } from './balancers.ts';
import { eitherOf, octaviaItem, PROJECT_ID, withMadeName } from './common.ts';

function checkCookie(context: ValidationContext): void {
  if (!isSet(context.properties, 'session_persistence')) return;
  const persistence = context.properties.section('session_persistence');
  if (persistence && (persistence.string('type') === 'APP_COOKIE') !== isSet(persistence, 'cookie_name'))
    context.error('The type APP_COOKIE needs cookie_name, and no other type takes it', 'session_persistence');
}

export const pool = octaviaItem({
  type: 'Pool',
  description: 'The members that a load balancer shares requests among.',
  kind: POOL,
  properties: {
    name: NAME,
    description: DESCRIPTION,
    listener: reference(LISTENER, 'The listener that forwards to it by default.', { field: 'listener_id' }),
    loadbalancer: reference(LOAD_BALANCER, 'Its load balancer. By default that of its listener.', {
      field: 'loadbalancer_id',
    }),
    protocol: PROTOCOL,
    lb_algorithm: text(
      'How a member is chosen.',
      REQUIRED,
      IN_PLACE,
      among('ROUND_ROBIN', 'LEAST_CONNECTIONS', 'SOURCE_IP', 'SOURCE_IP_PORT'),
    ),
    session_persistence: mapOf(
      'Keeps a client with one member.',
      {
        type: text('What tells clients apart.', REQUIRED, among('SOURCE_IP', 'HTTP_COOKIE', 'APP_COOKIE')),
        cookie_name: text("For APP_COOKIE: the name of the application's cookie."),
      },
      IN_PLACE,
      { cleared: null },
    ),
    tls_enabled: flag('Whether it speaks TLS to its members.', IN_PLACE, { default: false }),
    admin_state_up: ENABLED,
  },
  attributes: {
    healthmonitor_id: attribute('string', 'The ID of its health monitor.', LIVE),
    listeners: attribute('list', 'Its listeners, each as {id}.', LIVE),
    members: attribute('list', 'Its members, each as {id}.', LIVE),
  },
  checks: [eitherOf('listener', 'loadbalancer'), checkCookie],
  fixedName(properties) {
    const listener = properties.string('listener');
    return listener && `default pool of ${listener}`;
  },
  // An older Octavia refuses the member itself.
  body: (members, { previous }) =>
    previous || members['tls_enabled'] ? members : { ...members, tls_enabled: undefined },
  madeUp: ({ listener_id: id }) => ({ listeners: id ? [{ id }] : [], members: [] }),
});

export const poolMember = octaviaItem({
  type: 'PoolMember',
  description: 'An address and a port that a pool sends requests to.',
  kind: kind('load-balancer', 'member', '', { noun: 'pool member' }),
  under: { property: 'pool', path: (id) => `${POOL.path}/${id}/members` },
  properties: {
    pool: reference(POOL, 'Its pool.', REQUIRED, { field: false }),
    address: text('Its address.', REQUIRED, shaped('ip_addr')),
    protocol_port: integer('Its port.', REQUIRED, PORT_NUMBER),
    subnet: reference(SUBNET, "The subnet that it is reached on. By default the load balancer's.", {
      field: 'subnet_id',
    }),
    weight: integer('Its share of the requests.', IN_PLACE, within(0, 256), { default: 1n }),
    monitor_address: text('The address that its health is checked at.', shaped('ip_addr')),
    monitor_port: integer('The port that its health is checked at.', PORT_NUMBER),
    tags: listOf('Its tags.', text('A tag.'), IN_PLACE),
    admin_state_up: ENABLED,
  },
  fixedName: (properties) =>
    `${properties.string('address')} port ${properties.number('protocol_port')} in ${properties.string('pool')}`,
  body: withMadeName,
});

export const healthMonitor = octaviaItem({
  type: 'HealthMonitor',
  description: "Checks a pool's members, and leaves out those that fail.",
  kind: kind('load-balancer', 'healthmonitor', '/lbaas/healthmonitors', { noun: 'health monitor' }),
  properties: {
    pool: reference(POOL, 'Its pool.', REQUIRED, { field: 'pool_id' }),
    type: text(
      'How it checks.',
      REQUIRED,
      among('PING', 'TCP', 'HTTP', 'HTTPS', 'TLS-HELLO', 'UDP-CONNECT', 'SCTP'),
    ),
    delay: integer('The seconds between checks.', REQUIRED, IN_PLACE, within(0)),
    timeout: integer('The seconds that a check may take.', REQUIRED, IN_PLACE, within(0)),
    max_retries: integer(
      'How many checks a member must pass to count as well.',
      REQUIRED,
      IN_PLACE,
      within(1, 10),
    ),
    max_retries_down: integer('How many it must fail to count as unwell.', IN_PLACE, within(1, 10), {
      cleared: 3,
    }),
    http_method: text(
      'The method of an HTTP check.',
      IN_PLACE,
      among('GET', 'HEAD', 'POST', 'PUT', 'DELETE', 'TRACE', 'OPTIONS', 'CONNECT', 'PATCH'),
      { cleared: 'GET' },
    ),
    url_path: text('The path of an HTTP check.', IN_PLACE, { cleared: '/' }),
    expected_codes: text('The statuses that pass, as in 200, 200,202 or 200-204.', IN_PLACE, {
      cleared: '200',
    }),
    admin_state_up: ENABLED,
    tenant_id: PROJECT_ID,
  },
  attributes: { pools: attribute('list', 'Its pool, as a list of one {id}.') },
  fixedName: (properties) => `health monitor of ${properties.string('pool')}`,
  body: withMadeName,
  madeUp: ({ pool_id: id = null }) => ({ pools: [{ id }] }),
});
