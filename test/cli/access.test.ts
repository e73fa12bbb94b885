// Who the embedded API and the proxy answer, and whom a command talks to.
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { createServer, request, type IncomingMessage, type RequestListener } from 'node:http';
import { connect, createServer as createTcpServer, type AddressInfo, type Socket } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { isFromOwnUser } from '../../infra/local/peer-user.ts';
import { CANNOT_TELL_CALLERS, HOT, workspaces } from './calor.ts';

const workspace = workspaces();

const WAITING = `${HOT}resources:
  handle: {type: OS::Heat::WaitConditionHandle}
  wait: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, timeout: 3000}}
outputs:
  url: {value: {get_attr: [handle, endpoint]}}`;

/** Sends the path as it is written. */
async function ask(url: string, path: string, token?: string) {
  const headers = token === undefined ? {} : { 'x-auth-token': token };
  const [reply] = await once(request(url, { path, headers }).end(), 'response');
  return (reply as IncomingMessage).resume();
}

async function listening(listener: RequestListener, port = 0) {
  const server = createServer(listener);
  onTestFinished(() => void server.close());
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test('a caller that is not known as the owner needs the token, except for signals and the page', async () => {
  const here = workspace({ 't.yaml': WAITING });
  const { url, kill } = await here.serve('', CANNOT_TELL_CALLERS);
  await here.ok('up demo t.yaml --no-wait');
  const token = here.read('.calor/token').trim();
  expect(statSync(here.path('.calor/token')).mode & 0o777).toBe(0o600);

  const stacks = '/v1/default/stacks';
  const roundabout = ['/v1/signal/..', '/v1/signal/%2e%2e', '/v1/signal/x\\..\\..', '/console/../v1'];
  for (const path of [stacks, '/', ...roundabout.map((start) => `${start}/default/stacks`)])
    expect([path, (await ask(url, path)).statusCode]).toEqual([path, 401]);
  for (const wrong of ['', token.slice(1)]) expect((await ask(url, stacks, wrong)).statusCode).toBe(401);
  expect((await ask(url, '/v1/signal/stacks')).statusCode).toBe(400);
  expect((await ask(url, '/console/')).statusCode).toBe(200);
  const { statusCode, headers } = await ask(url, stacks, token);
  const session = String(headers['calor-session']);
  expect([statusCode, (await ask(url, stacks, session)).statusCode]).toEqual([200, 200]);

  const list = (env = {}) => here.start(`list --endpoint ${url}`, '.', { env }).ended;
  expect(await list()).toMatchObject({ status: 1, stderr: expect.stringContaining('CALOR_TOKEN') });
  expect((await list({ CALOR_TOKEN: token })).stdout).toContain('demo');

  const signal = (await here.ok('outputs demo url')).stdout.trim();
  expect((await fetch(signal, { method: 'POST', body: '{"status": "SUCCESS"}' })).status).toBe(200);
  const { stdout, stderr } = await kill('SIGTERM');
  expect(stderr).toContain(here.path('.calor/token'));
  expect(stdout + stderr).not.toContain(token);

  const again = await here.serve('', CANNOT_TELL_CALLERS);
  expect((await ask(again.url, stacks, token)).statusCode).toBe(200);
  expect((await ask(again.url, stacks, session)).statusCode).toBe(401);
});

test('an empty token file admits nobody', async () => {
  const { url } = await workspace({ '.calor/token': '' }).serve('', CANNOT_TELL_CALLERS);
  expect((await ask(url, '/v1/default/stacks', '')).statusCode).toBe(401);
});

test('a connection is known by its user, and only while that user holds it', async () => {
  const server = createTcpServer({ allowHalfOpen: true }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const client = connect((server.address() as AddressInfo).port, '127.0.0.1');
  const [socket] = (await once(server, 'connection')) as [Socket];
  onTestFinished(() => void (socket.destroy(), server.close(), vi.restoreAllMocks()));
  expect(await isFromOwnUser(socket)).toBe(process.platform === 'linux');

  const user = vi.spyOn(process, 'geteuid').mockReturnValue(process.getuid!() + 1);
  expect(await isFromOwnUser(socket)).toBe(false);

  client.destroy();
  await once(socket.resume(), 'end');
  for (const id of [0, process.getuid!()]) {
    user.mockReturnValue(id);
    expect(await isFromOwnUser(socket)).toBe(false);
  }
});

test('each of many connections is known, wherever its line falls in the table', async () => {
  const server = createTcpServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const sockets: Socket[] = [];
  onTestFinished(() => void (sockets.forEach((socket) => socket.destroy()), server.close()));
  while (sockets.length < 40) {
    connect((server.address() as AddressInfo).port, '127.0.0.1');
    sockets.push((await once(server, 'connection'))[0]);
  }
  const known = await Promise.all(sockets.map(isFromOwnUser));
  expect(new Set(known)).toEqual(new Set([process.platform === 'linux']));
});

test('the proxy passes on only what comes with its own token', async () => {
  const here = workspace();
  const heard: unknown[] = [];
  const upstream = await listening(({ url, headers }, response) => {
    heard.push([url, headers['x-auth-token']]);
    response.end('{}');
  });
  const proxy = here.start(`proxy --port 0 --endpoint ${upstream}`, '.', CANNOT_TELL_CALLERS);
  const [, url = ''] = await proxy.says(/(http:\S+)\/console\//);
  await here.ok('list');
  for (const path of ['/', '/v1/default/stacks', '/v1/signal/a/b/c'])
    expect((await ask(url, path, here.read('.calor/token').trim())).statusCode).toBe(401);
  expect((await ask(url, '/v1/default/stacks', here.read('.calor/proxy-token').trim())).statusCode).toBe(200);
  expect(heard).toEqual([['/v1/default/stacks', undefined]]);
});

test('a command tells nothing to another program on the port, even one that passes all on to Calor', async () => {
  const here = workspace({ 't.yaml': HOT });
  const real = await here.serve();
  const token = here.read('.calor/token').trim();
  const heard: string[] = [];
  const other = await listening((incoming, response) => {
    const { url, method, headers } = incoming;
    heard.push(JSON.stringify({ url, headers }));
    const onward = request(`${real.url}${url}`, { method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
    );
    incoming.pipe(onward);
  });
  const direct = here.start(`up demo t.yaml --endpoint ${other}`, '.', { env: { CALOR_TOKEN: token } });
  expect(await direct.ended).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('nothing was sent'),
  });

  here.edit('.calor/holder.json', real.url, other);
  const before = heard.length;
  expect((await here.run('up demo t.yaml')).stderr).toContain('does not answer with its token');
  expect(heard.length).toBeGreaterThan(before);
  expect(heard.filter((one) => one.includes(token) || !one.startsWith('{"url":"/",'))).toEqual([]);
});
