// An engine with a project on the fake or, with CALOR_LAB, on a real control plane. A test that uses `fake` is for
// the fake alone, and is declared with `test.skipIf(LAB)`.
import { setTimeout as sleep } from 'node:timers/promises';
import { isMap, toJs } from 'calor-engine';
import { expect } from 'vitest';
import { Session } from '../../shared/builtins/openstack/client/session.ts';
import { connectionOf } from '../../shared/builtins/openstack/sign-in/connect.ts';
import { credentialsFrom } from '../../shared/builtins/openstack/sign-in/credentials.ts';
import { systemClock } from '../../shared/store/system.ts';
import { hot, outputs, request, world } from '../engine/world.ts';
import { fakeCloud } from './fake/index.ts';
import { LAB, labProject } from './lab.ts';

export const ref = (name) => ({ get_resource: name });
export const attr = (...path) => ({ get_attr: path });
/** `type` comes after `OS::`. */
export const os = (type, properties = {}, rest = {}) => ({ type: `OS::${type}`, properties, ...rest });

export const NETWORK = {
  net: os('Neutron::Net'),
  subnet: os('Neutron::Subnet', { network: ref('net'), cidr: '10.7.0.0/24' }),
};
export const ROUTED = {
  ...NETWORK,
  router: os('Neutron::Router', { external_gateway_info: { network: 'public' } }),
  link: os('Neutron::RouterInterface', { router: ref('router'), subnet: ref('subnet') }),
};
export const port = (more = {}) => os('Neutron::Port', { network: ref('net'), ...more });
export const server = (more = {}) =>
  os('Nova::Server', { image: 'cirros', flavor: 'm1.tiny', networks: [{ network: ref('net') }], ...more });

/** By table: the service, the path and the key of its list. */
const COLLECTIONS = {
  network: ['network', '/networks', 'networks'],
  subnet: ['network', '/subnets', 'subnets'],
  port: ['network', '/ports', 'ports'],
  router: ['network', '/routers', 'routers'],
  floatingip: ['network', '/floatingips', 'floatingips'],
  security_group: ['network', '/security-groups', 'security_groups'],
  trunk: ['network', '/trunks', 'trunks'],
  subnetpool: ['network', '/subnetpools', 'subnetpools'],
  server: ['compute', '/servers/detail', 'servers'],
  server_group: ['compute', '/os-server-groups', 'server_groups'],
  volume: ['volume', '/volumes/detail', 'volumes'],
};

export function fakeSettings(fake, user = 'demo') {
  return new Map(
    Object.entries({
      auth_url: `${fake.url}/identity`,
      username: user,
      password: 'secret',
      project_name: user,
    }),
  );
}

/** `role` is the user's on the lab. `overrides` are the engine's options. */
export async function cloudWorld({ role = 'member', overrides = {} } = {}) {
  let now = Date.now;
  const fake = LAB ? undefined : fakeCloud(() => now());
  const { send, settings, admin } = fake
    ? { send: fake.send, settings: fakeSettings(fake) }
    : await labProject(role);
  const session = new Session(credentialsFrom(settings), send, () => now());
  const connection = { ...(await connectionOf(session, settings)) };
  const base = world({
    clouds: new Map([['openstack', connection]]),
    ...(LAB && { clock: systemClock }),
    ...overrides,
  });
  if (fake) now = () => base.clock.now();
  const cloud = connection.access('default', connection.region);

  async function until(condition) {
    if (fake) return base.until(condition);
    while (!(await condition())) await sleep(200);
  }

  const ids = new Map();
  const stack = (name = 'demo') => base.project.stack(ids.get(name) ?? name);

  /** Gives the status, with the reason if it failed. */
  async function settle(name = 'demo') {
    await until(async () => !(await stack(name)).view.busy);
    const { action, status, reason } = (await stack(name)).view;
    return status === 'FAILED' ? `${action}_FAILED: ${reason}` : `${action}_${status}`;
  }

  const requestOf = (resources, { shows = {}, top = {}, ...given } = {}) =>
    request(hot(resources, { ...outputs(shows), ...top }), given);

  async function begin(resources, given?, name = 'demo') {
    ids.set(name, (await base.project.create(name, requestOf(resources, given))).view.id);
  }

  async function all(kind) {
    const items = await cloud.list(...COLLECTIONS[kind]);
    const isOwn = (item) =>
      !item['router:external'] && !(kind === 'security_group' && item.name === 'default');
    return items.filter(
      (item) =>
        (item.project_id ?? item.tenant_id ?? connection.account) === connection.account && isOwn(item),
    );
  }

  const attributes = async (name) => {
    const found = await (await stack()).attributes(name, ['show'], { reveal: true });
    return toJs(isMap(found) ? found : new Map());
  };

  return {
    ...base,
    fake,
    cloud,
    admin,
    settings,
    connection,
    stack,
    until,
    settle,
    begin,
    requestOf,
    all,
    /** `given` may have `shows`, the outputs, and `top`, the template's other sections. */
    create: (resources, given?, name = 'demo') => begin(resources, given, name).then(() => settle(name)),
    /** As `calor up --yes` does it: the plan, and then exactly that. */
    async update(resources, given?) {
      const { approval } = await (await stack()).plan(requestOf(resources, given));
      await (await stack()).update({ ...requestOf(resources, given), approval });
      return settle();
    },
    /** What would change, by resource. */
    async plan(resources, given?) {
      const { resources: changes } = await (await stack()).plan(requestOf(resources, given));
      return Object.fromEntries(
        changes.flatMap(({ name, change }) => (change === 'none' ? [] : [[name, change]])),
      );
    },
    /** Suspends, resumes, checks or deletes. */
    act: async (verb, name = 'demo') => (await stack(name))[verb]().then(() => settle(name)),
    id: async (name) => (await (await stack()).resource(name)).physicalId,
    /** All that the cloud says of a resource. */
    shown: async (name) => (await attributes(name)).show,
    /** Deletes the stack, and expects the project to be empty. */
    async finish() {
      await (await stack()).delete();
      expect(await settle()).toBe('DELETE_COMPLETE');
      const kinds = Object.keys(COLLECTIONS);
      const left = await Promise.all(
        kinds.map(async (kind) => (await all(kind)).map(({ name }) => [kind, name])),
      );
      expect(left.flat()).toEqual([]);
    },
  };
}
