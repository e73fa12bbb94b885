// The collections of the services' APIs that a template can name an item of.
import type { Query } from '../client/client.ts';
import type { Service } from '../client/services.ts';

export interface Kind {
  /** For messages, as in "security group". */
  readonly noun: string;
  readonly service: Service;
  /** After the service's version. */
  readonly path: string;
  /** The key that wraps one item in a body. Without it, an item stands bare. */
  readonly one?: string;
  /** The key of a list's items. */
  readonly many: string;
  /** Where whole items are listed, if not at `path`. */
  readonly listPath?: string;
  /** The member that has an item's ID, if not `id`. */
  readonly idField?: string;
  /** An item's ID is its URL. Only the end of that is used, so no request goes where a template says. */
  readonly hasUrlIds?: boolean;
  /** The query that lists those with a name, if that is not `name`. */
  readonly byName?: (name: string) => Query;
  /** The custom constraints that ask for one. */
  readonly constraints?: readonly string[];
  /** The types that make one with a `name`. */
  readonly madeBy?: readonly string[];
  /** It is short and seldom changes, so it is listed whole, and that is kept for a while. */
  readonly isCatalogue?: boolean;
  /** Of several with one name, the project's own is meant. */
  readonly prefersOwn?: boolean;
}

type More = Partial<Kind>;

function pluralOf(one: string): string {
  return one.endsWith('y') ? `${one.slice(0, -1)}ies` : `${one}s`;
}

/** `one` is singular, with underscores. */
export function kind(service: Service, one: string, path: string, more: More = {}): Kind {
  return { noun: one.replaceAll('_', ' '), service, path, one, many: pluralOf(one), ...more };
}

function named(constraint: string, ...madeBy: string[]): More {
  return { constraints: constraint.split(' '), madeBy: madeBy.map((type) => `OS::${type}`) };
}

export const NETWORK = kind(
  'network',
  'network',
  '/networks',
  named('neutron.network nova.network', 'Neutron::Net', 'Neutron::ProviderNet'),
);
export const SUBNET = kind('network', 'subnet', '/subnets', named('neutron.subnet', 'Neutron::Subnet'));
export const SUBNET_POOL = kind('network', 'subnetpool', '/subnetpools', {
  ...named('neutron.subnetpool', 'Neutron::SubnetPool'),
  noun: 'subnet pool',
});
export const ADDRESS_SCOPE = kind(
  'network',
  'address_scope',
  '/address-scopes',
  named('neutron.address_scope', 'Neutron::AddressScope'),
);
export const SEGMENT = kind('network', 'segment', '/segments', named('neutron.segment'));
export const PORT = kind('network', 'port', '/ports', named('neutron.port', 'Neutron::Port'));
export const ROUTER = kind('network', 'router', '/routers', named('neutron.router', 'Neutron::Router'));
export const SECURITY_GROUP = kind('network', 'security_group', '/security-groups', {
  ...named('neutron.security_group', 'Neutron::SecurityGroup'),
  prefersOwn: true,
});
export const QOS_POLICY = kind('network', 'policy', '/qos/policies', {
  ...named('neutron.qos_policy', 'Neutron::QoSPolicy'),
  noun: 'QoS policy',
});
export const FLOATING_IP = kind('network', 'floatingip', '/floatingips', { noun: 'floating IP' });

export const SERVER = kind('compute', 'server', '/servers', {
  ...named('nova.server', 'Nova::Server'),
  listPath: '/servers/detail',
  // Nova takes a pattern.
  byName: (name) => ({ name: `^${name.replace(/[^\w-]/gu, '.+')}$` }),
});
export const FLAVOR = kind('compute', 'flavor', '/flavors', {
  ...named('nova.flavor', 'Nova::Flavor'),
  listPath: '/flavors/detail',
  isCatalogue: true,
});
export const KEY_PAIR = kind('compute', 'keypair', '/os-keypairs', {
  ...named('nova.keypair', 'Nova::KeyPair'),
  noun: 'key pair',
  idField: 'name',
});

export const IMAGE = kind('image', 'image', '/images', {
  ...named('glance.image', 'Glance::WebImage'),
  one: undefined,
});

export const VOLUME = kind('volume', 'volume', '/volumes', {
  ...named('cinder.volume', 'Cinder::Volume'),
  listPath: '/volumes/detail',
});
export const VOLUME_TYPE = kind('volume', 'volume_type', '/types', {
  ...named('cinder.vtype'),
  isCatalogue: true,
});
export const VOLUME_SNAPSHOT = kind('volume', 'snapshot', '/snapshots', named('cinder.snapshot'));
export const VOLUME_BACKUP = kind('volume', 'backup', '/backups', {
  ...named('cinder.backup'),
  listPath: '/backups/detail',
});

/** Neutron once had load balancers, and templates still use the names from then. */
function balancing(one: string, type: string, noun = one): Kind {
  return kind('load-balancer', one, `/lbaas/${pluralOf(one)}`, {
    ...named(`octavia.${one} neutron.lbaas.${one}`, `Octavia::${type}`, `Neutron::LBaaS::${type}`),
    noun,
  });
}

export const LOAD_BALANCER = balancing('loadbalancer', 'LoadBalancer', 'load balancer');
export const LISTENER = balancing('listener', 'Listener');
export const POOL = balancing('pool', 'Pool');
export const L7_POLICY = balancing('l7policy', 'L7Policy', 'L7 policy');
export const BALANCER_FLAVOR = kind('load-balancer', 'flavor', '/lbaas/flavors', {
  ...named('octavia.flavor'),
  noun: 'load balancer flavor',
});
const FLAVOR_PROFILE = kind('load-balancer', 'flavorprofile', '/lbaas/flavorprofiles', {
  ...named('octavia.flavorprofile'),
  noun: 'flavor profile',
});
const BALANCER_PROVIDER = kind('load-balancer', 'provider', '/lbaas/providers', {
  ...named('neutron.lbaas.provider'),
  noun: 'load balancer provider',
  idField: 'name',
});

export const PROJECT = kind(
  'identity',
  'project',
  '/projects',
  named('keystone.project', 'Keystone::Project'),
);
export const USER = kind('identity', 'user', '/users', named('keystone.user', 'Keystone::User'));
export const GROUP = kind('identity', 'group', '/groups', named('keystone.group', 'Keystone::Group'));
export const ROLE = kind('identity', 'role', '/roles', named('keystone.role', 'Keystone::Role'));
export const DOMAIN = kind('identity', 'domain', '/domains', named('keystone.domain'));
const REGION = kind('identity', 'region', '/regions', named('keystone.region'));
const CATALOG_SERVICE = kind('identity', 'service', '/services', named('keystone.service'));

export const ZONE = kind('dns', 'zone', '/zones', {
  ...named('designate.zone', 'Designate::Zone'),
  one: undefined,
});

function keyManaged(one: string, ...types: string[]): Kind {
  return kind('key-manager', one, `/${one}s`, {
    ...named(`barbican.${one}`, ...types.map((type) => `Barbican::${type}`)),
    one: undefined,
    idField: `${one}_ref`,
    hasUrlIds: true,
  });
}

export const SECRET = keyManaged('secret', 'Secret');
export const SECRET_CONTAINER = keyManaged(
  'container',
  'GenericContainer',
  'CertificateContainer',
  'RSAContainer',
);

/** Those that custom constraints name. */
const CONSTRAINED: readonly Kind[] = [
  NETWORK,
  SUBNET,
  SUBNET_POOL,
  ADDRESS_SCOPE,
  SEGMENT,
  PORT,
  ROUTER,
  SECURITY_GROUP,
  QOS_POLICY,
  SERVER,
  FLAVOR,
  KEY_PAIR,
  IMAGE,
  VOLUME,
  VOLUME_TYPE,
  VOLUME_SNAPSHOT,
  VOLUME_BACKUP,
  LOAD_BALANCER,
  LISTENER,
  POOL,
  L7_POLICY,
  BALANCER_FLAVOR,
  FLAVOR_PROFILE,
  BALANCER_PROVIDER,
  PROJECT,
  USER,
  GROUP,
  ROLE,
  DOMAIN,
  REGION,
  CATALOG_SERVICE,
  ZONE,
  SECRET,
  SECRET_CONTAINER,
];

export function kindAskedBy(constraint: string): Kind | undefined {
  return CONSTRAINED.find(({ constraints }) => constraints?.includes(constraint));
}
