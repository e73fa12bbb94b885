// Routers, and what is plugged into them.
import type { OpenStack } from '../client/client.ts';
import { unlessMissing } from '../client/errors.ts';
import { attribute, PROJECT, STATUS } from '../rest/attributes.ts';
import { atMostOne, exactlyOne } from '../rest/base-type.ts';
import { canonical } from '../rest/fields.ts';
import { holdOnly, linkKey } from '../rest/holders.ts';
import { list, pathOf, put, show, type Item } from '../rest/items.ts';
import { NETWORK, PORT, ROUTER, SUBNET } from '../rest/kinds.ts';
import { linkType } from '../rest/link-type.ts';
import {
  ENABLED,
  flag,
  IN_PLACE,
  listOf,
  mapOf,
  NAME,
  OWNER,
  reference,
  REQUIRED,
  text,
  type Fields,
} from '../rest/schema.ts';
import { IS_ENABLED, ITS_NAME, neutronItem, scheduleOn, TAGS, VALUE_SPECS, ZONE_HINTS } from './common.ts';
import { routerLinks, subnetsUnder } from './ordering.ts';
import { FIXED_IPS, type Port } from './ports.ts';

type Route = { readonly destination: string; readonly nexthop: string };

type Router = Item & {
  readonly external_gateway_info: { readonly network_id: string } | null;
  readonly routes: readonly Route[];
};

const EXTERNAL = reference(NETWORK, 'The external network.', REQUIRED, { field: 'network_id' });

const PROPERTIES: Fields = {
  name: NAME,
  admin_state_up: ENABLED,
  external_gateway_info: mapOf(
    'Its way out.',
    {
      network: EXTERNAL,
      enable_snat: flag('Whether it translates the addresses of what goes out.'),
      external_fixed_ips: listOf('Its addresses on that network.', FIXED_IPS),
    },
    IN_PLACE,
  ),
  distributed: flag('Whether every compute host routes.'),
  ha: flag('Whether several agents stand by for it.'),
  l3_agent_id: text('The agent that runs it.', IN_PLACE, { field: false }),
  l3_agent_ids: listOf('The agents that run it.', text("An agent's ID."), IN_PLACE, { field: false }),
  availability_zone_hints: ZONE_HINTS,
  tenant_id: OWNER,
  tags: TAGS,
  value_specs: VALUE_SPECS,
};

export const router = neutronItem({
  type: 'OS::Neutron::Router',
  description: 'A router.',
  kind: ROUTER,
  properties: PROPERTIES,
  attributes: {
    name: ITS_NAME,
    status: STATUS,
    admin_state_up: IS_ENABLED,
    tenant_id: PROJECT,
    external_gateway_info: attribute('map', 'Its way out.'),
  },
  checks: [atMostOne('l3_agent_id', 'l3_agent_ids')],
  after: (subject) => subnetsUnder(subject, PROPERTIES, 'external_gateway_info'),
  async finish(job, item) {
    const [single, several] = [
      scheduleOn('l3_agent_id', 'l3', 'router'),
      scheduleOn('l3_agent_ids', 'l3', 'router'),
    ];
    // The one that is no longer set goes first.
    for (const apply of job.wanted['l3_agent_id'] ? [several, single] : [single, several])
      await apply(job, item);
    const gateway = job.wanted['external_gateway_info'] && (item as Router).external_gateway_info;
    await holdOnly(job, gateway ? [linkKey('router gateway', [item.id, gateway.network_id])] : []);
  },
  beforeDelete: (job) => holdOnly(job, []),
});

const ITS_ROUTER = reference(ROUTER, 'The router.', REQUIRED, { field: 'router' });

function act(cloud: OpenStack, id: string, verb: string, body: object): Promise<unknown> {
  return cloud.call('network', 'PUT', `${pathOf(ROUTER, id)}/${verb}`, { body });
}

export const routerInterface = linkType<{ router: string; subnet_id?: string; port_id?: string }>({
  type: 'OS::Neutron::RouterInterface',
  description: 'Plugs a subnet, or a port, into a router.',
  service: 'network',
  noun: 'router interface',
  properties: {
    router: { ...ITS_ROUTER, formerly: ['router_id'] },
    subnet: reference(SUBNET, 'The subnet. The router takes its gateway address.', {
      field: 'subnet_id',
      formerly: ['subnet_id'],
    }),
    port: reference(PORT, 'The port. Neutron deletes it with the interface.', {
      field: 'port_id',
      formerly: ['port_id'],
    }),
  },
  checks: [exactlyOne('subnet', 'port')],
  fixedName: (properties) => properties.string('subnet') || properties.string('port'),
  id: (link) =>
    `${link.router}:${link.subnet_id ? `subnet_id=${link.subnet_id}` : `port_id=${link.port_id}`}`,
  async isThere(link, cloud) {
    const ports = await list<Port>(cloud, PORT, { device_id: link.router });
    return ports.some(
      ({ id, fixed_ips: fixed }) =>
        id === link.port_id || fixed.some((one) => one.subnet_id === link.subnet_id),
    );
  },
  add: ({ router: id, ...body }, { cloud }) => act(cloud, id, 'add_router_interface', body),
  remove: ({ router: id, ...body }, { cloud }) =>
    act(cloud, id, 'remove_router_interface', body).catch(unlessMissing),
});

type Gateway = { readonly router: string; readonly network_id: string };

async function hasGateway(link: Gateway, cloud: OpenStack): Promise<boolean> {
  return (
    (await show<Router>(cloud, ROUTER, link.router))?.external_gateway_info?.network_id === link.network_id
  );
}

const GATEWAY: Fields = { router_id: ITS_ROUTER, network: { ...EXTERNAL, formerly: ['network_id'] } };

export const routerGateway = linkType<Gateway>({
  type: 'OS::Neutron::RouterGateway',
  description: "A router's way out. It is the older form of external_gateway_info.",
  service: 'network',
  noun: 'router gateway',
  properties: GATEWAY,
  after: (subject) => subnetsUnder(subject, GATEWAY, 'network'),
  id: (link) => `${link.router}:${link.network_id}`,
  key: (link) => [link.router, link.network_id],
  isThere: hasGateway,
  add: ({ router: id, ...gateway }, { cloud }) => put(cloud, ROUTER, id, { external_gateway_info: gateway }),
  async remove(link, { cloud }) {
    if (await hasGateway(link, cloud)) await put(cloud, ROUTER, link.router, { external_gateway_info: {} });
  },
});

type ExtraRoute = Route & { readonly router: string };

async function hasRoute(
  { router: id, destination, nexthop }: ExtraRoute,
  cloud: OpenStack,
): Promise<boolean> {
  const { routes = [] } = (await show<Router>(cloud, ROUTER, id)) ?? {};
  return routes.some(
    (one) => one.destination === canonical(destination) && one.nexthop === canonical(nexthop),
  );
}

export const extraRoute = linkType<ExtraRoute>({
  type: 'OS::Neutron::ExtraRoute',
  description: 'A static route of a router.',
  service: 'network',
  noun: 'route',
  properties: {
    router_id: ITS_ROUTER,
    destination: text('The range that it leads to.', REQUIRED),
    nexthop: text('The address to send that to.', REQUIRED),
  },
  after: routerLinks,
  id: (link) => `${link.router}:${link.destination}:${link.nexthop}`,
  isThere: hasRoute,
  async add(link, { cloud }) {
    // Neutron would take it twice, and the stack would then delete what it did not make.
    if (await hasRoute(link, cloud)) throw new Error('The router has this route already');
    const { router: id, ...route } = link;
    await act(cloud, id, 'add_extraroutes', { router: { routes: [route] } });
  },
  remove: ({ router: id, ...route }, { cloud }) =>
    act(cloud, id, 'remove_extraroutes', { router: { routes: [route] } }).catch(unlessMissing),
});
