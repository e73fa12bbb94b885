// A new project on an OpenStack control plane on loopback. CALOR_LAB names a clouds.yaml with its cloud "admin".
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { load } from 'js-yaml';

export const CALOR = fileURLToPath(new URL('../../dist/calor.js', import.meta.url));

/** By the key of its list. */
const LISTS = {
  servers: ['compute', '/servers/detail'],
  server_groups: ['compute', '/os-server-groups'],
  keypairs: ['compute', '/os-keypairs'],
  volumes: ['volumev3', '/volumes/detail'],
  networks: ['network', '/v2.0/networks?router:external=false'],
  subnets: ['network', '/v2.0/subnets'],
  ports: ['network', '/v2.0/ports'],
  routers: ['network', '/v2.0/routers'],
  floatingips: ['network', '/v2.0/floatingips'],
  security_groups: ['network', '/v2.0/security-groups'],
  loadbalancers: ['load-balancer', '/v2/lbaas/loadbalancers'],
  containers: ['object-store', '?format=json'],
};

async function signIn(authUrl, name, password, project) {
  const domain = { id: 'default' };
  const identity = { methods: ['password'], password: { user: { name, password, domain } } };
  const headers = { 'content-type': 'application/json' };
  const body = JSON.stringify({ auth: { identity, scope: { project: { name: project, domain } } } });
  const reply = await fetch(`${authUrl}/auth/tokens`, { method: 'POST', headers, body });
  const { catalog } = (await reply.json()).token;
  headers['x-auth-token'] = reply.headers.get('x-subject-token');
  return async (service, method, path, data) => {
    const { url } = catalog
      .find(({ type }) => type === service)
      .endpoints.find((one) => one.interface === 'public');
    const answer = await fetch(url + path, { method, headers, body: data && JSON.stringify(data) });
    const text = await answer.text();
    if (!answer.ok) throw new Error(`${method} ${path}: ${answer.status} ${text}`);
    return /^[[{]/.test(text) ? JSON.parse(text) : undefined;
  };
}

export async function labProject() {
  if (!process.env.CALOR_LAB) throw new Error('Set CALOR_LAB to the clouds.yaml of the lab');
  const { auth, region_name: region } = load(readFileSync(process.env.CALOR_LAB, 'utf8')).clouds.admin;
  if (new URL(auth.auth_url).hostname !== '127.0.0.1') throw new Error('The lab must be on 127.0.0.1');
  const admin = await signIn(auth.auth_url, auth.username, auth.password, auth.project_name);
  const [name, password] = [`trial-${randomUUID().slice(0, 8)}`, randomUUID()];
  const { project } = await admin('identity', 'POST', '/projects', {
    project: { name, domain_id: 'default' },
  });
  const { user } = await admin('identity', 'POST', '/users', {
    user: { name, password, domain_id: 'default' },
  });
  const { roles } = await admin('identity', 'GET', '/roles?name=member');
  await admin('identity', 'PUT', `/projects/${project.id}/users/${user.id}/roles/${roles[0].id}`);
  const call = await signIn(auth.auth_url, name, password, name);
  const folder = mkdtempSync(join(tmpdir(), 'calor-lab-'));
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    CALOR_HOME: join(folder, 'home'),
    OS_AUTH_URL: auth.auth_url,
    OS_REGION_NAME: region,
    OS_USERNAME: name,
    OS_PASSWORD: password,
    OS_PROJECT_NAME: name,
    OS_USER_DOMAIN_ID: 'default',
    OS_PROJECT_DOMAIN_ID: 'default',
  };

  /** Starts a program with the project's credentials. */
  function start(program, ...args) {
    const child = spawn(program, args, { env, cwd: folder, stdio: ['ignore', 'pipe', 'pipe'] });
    let output = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
    const ended = new Promise((resolve, reject) =>
      child.on('error', reject).on('close', (status) => resolve({ status, output })),
    );
    return { child, ended, output: () => output };
  }

  /** How many of each kind the project has, leaving out those that it has none of. */
  async function holdings() {
    const counts = {};
    for (const [key, [service, path]] of Object.entries(LISTS)) {
      const reply = (await call(service, 'GET', path)) ?? [];
      const isOwn = (item) => (item.project_id ?? project.id) === project.id && item.name !== 'default';
      const { length } = (reply[key] ?? reply).filter(isOwn);
      if (length > 0) counts[key] = length;
    }
    return counts;
  }

  return { id: project.id, folder, env, admin, call, start, holdings };
}

/** What a project usually has from the start: a routed network, and a key pair. */
export async function prepareLab({ call }) {
  const make = async (kind, members) =>
    (await call('network', 'POST', `/v2.0/${kind}s`, { [kind]: members }))[kind].id;
  const { networks } = await call('network', 'GET', '/v2.0/networks?name=public');
  const network = await make('network', { name: 'private' });
  const subnet = await make('subnet', {
    name: 'private-subnet',
    network_id: network,
    cidr: '10.0.48.0/20',
    ip_version: 4,
  });
  const router = await make('router', {
    name: 'router',
    external_gateway_info: { network_id: networks[0].id },
  });
  await call('network', 'PUT', `/v2.0/routers/${router}/add_router_interface`, { subnet_id: subnet });
  await call('compute', 'POST', '/os-keypairs', { keypair: { name: 'operator' } });
}

const NAMES = [
  [/image/i, 'cirros'],
  [/flavor|instance_?type/i, 'm1.tiny'],
  [/^(?:ssh_)?key(?:_?name)?$/i, 'operator'],
  [/^(?:public|external|floating)_net(?:work)?(?:_id|_name)?$/, 'public'],
  [/availability_zone/, 'nova'],
];

export function labNames(parameter) {
  return NAMES.find(([pattern]) => pattern.test(parameter))?.[1];
}
