// `calor serve` for other machines.
import { execFileSync } from 'node:child_process';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withKeystone } from '../../cli/common/keystone-exchange.ts';
import { checkExposure } from '../../infra/local/public-server.ts';
import { HOT, workspaces } from '../cli/calor.ts';
import { fakeCloud } from './fake/index.ts';
import { addUsers, tokenOf } from './service-world.ts';

const workspace = workspaces();
const PATIENCE = { timeout: 30_000 };
const HANDLE = `${HOT}resources:
  handle: {type: OS::Heat::WaitConditionHandle}
  wait: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, timeout: 600}}
`;
const SHOWN = 'outputs:\n  url: {value: {get_attr: [handle, endpoint]}}\n';

test('tokens never cross the network in clear unless the operator says so', () => {
  const tls = { cert: 'c', key: 'k' };
  const check =
    (host, more = {}) =>
    () =>
      checkExposure({ host, port: 8004, ...more });
  expect(check('192.0.2.1')).toThrow('in clear');
  expect(check('0.0.0.0', { publicUrl: 'http://calor.example' })).toThrow('in clear');
  expect(check('0.0.0.0', { publicUrl: 'http://localhost:8004' })).toThrow('in clear');
  expect(check('127.0.0.1', { publicUrl: 'http://calor.example' })).toThrow('in clear');
  expect(check('[::]', { tls })).toThrow('Pass --public-url');
  expect(check('127.0.0.1')).not.toThrow();
  expect(check('192.0.2.1', { tls })).not.toThrow();
  expect(check('192.0.2.1', { allowsHttp: true })).not.toThrow();
  expect(check('0.0.0.0', { publicUrl: 'https://calor.example' })).not.toThrow();
});

test("calor sends its user's token only over TLS or loopback", async () => {
  const send = withKeystone(
    async () => ({ status: 401, headers: { 'www-authenticate': 'Keystone' }, text: '' }),
    undefined,
  );
  await expect(send(new URL('http://calor.example/v1/a/stacks'), { method: 'GET' }, {})).rejects.toThrow(
    'in clear',
  );
});

test("with no Keystone, the public address takes signals and nothing else, not even with the owner's token", async () => {
  const folder = workspace();
  const openssl = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=calor -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem`;
  execFileSync('openssl', openssl.split(' '), { cwd: folder.folder, stdio: 'ignore' });
  const server = await folder.serve('--listen 127.0.0.1:0 --tls-cert cert.pem --tls-key key.pem');
  const [, outside] = await server.says(/Signals are taken at (https:\S+)\n/);
  const headers = { 'x-auth-token': folder.read('.calor/token').trim() };
  const asStranger = (method, url, body = '') =>
    new Promise((resolve, reject) =>
      request(
        url,
        { method, headers, ca: folder.read('cert.pem') },
        (reply) => void text(reply).then(() => resolve(reply.statusCode)),
      )
        .on('error', reject)
        .end(body),
    );
  const asOwner = async (path, init = {}) =>
    (await fetch(`${server.url}/v1/default${path}`, { headers, ...init })).json();
  await asOwner('/stacks', {
    method: 'POST',
    body: JSON.stringify({ stack_name: 'web', template: HANDLE + SHOWN }),
  });
  const url = await vi.waitFor(async () => {
    const [{ output_value: value }] = (await asOwner('/stacks/web')).stack.outputs;
    expect(value).toContain(`${outside}/v1/signal/`);
    return value;
  }, PATIENCE);
  const paths = [
    '/',
    '/openapi.json',
    '/v1/default/stacks',
    '/v1/signal/../default/stacks',
    '/v1/signal/stacks',
    '/console/',
  ];
  expect(await Promise.all(paths.map((path) => asStranger('GET', outside + path)))).toEqual([
    300, 403, 403, 403, 403, 404,
  ]);
  expect(await asStranger('POST', `${url}0`, '{}')).toBe(404);
  expect(await asStranger('POST', url, '{"status": "SUCCESS"}')).toBe(200);
  await vi.waitFor(
    async () => expect((await asOwner('/stacks/web')).stack.stack_status).toBe('CREATE_COMPLETE'),
    PATIENCE,
  );
  expect((await server.kill('SIGTERM')).stderr).not.toContain('error');
});

test('with Keystone, an operation outlives its token and the process, and its trust goes with the stack', async () => {
  const fake = fakeCloud();
  addUsers(fake);
  onTestFinished(await fake.listen());
  const auth = (name) => `{auth: {auth_url: "${fake.url}/identity", username: ${name}, password: secret}}`;
  const folder = workspace({
    'clouds.yaml': `clouds:\n  service: ${auth('calor')}\n  viewer: ${auth('viewer')}\n`,
  });
  const env = Object.fromEntries(
    Object.keys(process.env).flatMap((name) => (name.startsWith('OS_') ? [[name, undefined]] : [])),
  );
  const flags = '--keystone --os-cloud service --listen 127.0.0.1:0';
  let server, outside;
  async function restart() {
    await server?.kill('SIGKILL');
    server = await folder.serve(flags, { env });
    [, outside] = await server.says(/served at (\S+)\/v1\/%\(project_id\)s\n/);
  }
  async function call(method, path, body?) {
    const { id, project } = await tokenOf(fake, 'demo');
    const init = { method, headers: { 'x-auth-token': id }, body: body && JSON.stringify(body) };
    const answer = await (await fetch(`${outside}/v1/${project.id}${path}`, init)).text();
    fake.tokens.delete(id);
    return answer && JSON.parse(answer);
  }
  await restart();
  const headers = { 'x-auth-token': folder.read('.calor/token').trim() };
  expect((await fetch(`${outside}/v1/default/stacks`, { headers })).status).toBe(401);

  const template = `${HANDLE}  net: {type: OS::Neutron::Net, depends_on: wait, properties: {name: late}}\n`;
  const stack = `/stacks/web/${(await call('POST', '/stacks', { stack_name: 'web', template })).stack.id}`;
  const reaches = (status, path = stack) =>
    vi.waitFor(
      async () => expect(JSON.stringify(await call('GET', path))).toContain(`_status":"${status}"`),
      PATIENCE,
    );
  await reaches('CREATE_COMPLETE', `${stack}/resources/handle`);
  await restart();
  await call('POST', `${stack}/resources/handle/signal`, { status: 'SUCCESS' });
  await reaches('CREATE_COMPLETE');
  expect(fake.all('network', ({ name }) => name === 'late')).toMatchObject([
    { project_id: fake.all('project')[0].id },
  ]);
  const endpoint = `${outside}/v1/${fake.all('project')[0].id}`;
  const listed = await folder.start(`list --endpoint ${endpoint} --os-cloud viewer`, '.', { env }).ended;
  expect(listed.stdout).toMatch(/web +CREATE_COMPLETE/);
  await call('DELETE', stack);
  await reaches('DELETE_COMPLETE');
  await restart();
  expect(fake.all('trust')).toEqual([]);

  expect((await folder.run(`serve ${flags} --cloud aws`)).stderr).toContain('no other --cloud');
});
