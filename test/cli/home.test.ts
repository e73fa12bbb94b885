import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { HOT, workspaces } from './calor.ts';

const workspace = workspaces();

/**
 * Logs every call with its token. A resource named "second" hangs in its call until the file "gate" exists,
 * and then takes as many milliseconds as that holds.
 */
const LOGGING_PLUGIN = `
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
const file = (name) => new URL(name, import.meta.url);
export default {
  name: 'logging',
  resources: [{
    type: 'My::Logged',
    properties: {},
    attributes: {},
    async create({ name, token }) {
      appendFileSync(file('calls.log'), name + ' ' + token + '\\n');
      if (name === 'second' && !existsSync(file('gate'))) {
        console.error('hanging');
        await new Promise(() => {});
      }
      if (name === 'second') await new Promise((resolve) => setTimeout(resolve, Number(readFileSync(file('gate')))));
      return { done: true };
    },
  }],
};`;

const CHAIN = {
  'app/calor.config.json': '{"plugins": ["./logging.js"]}',
  'app/logging.js': LOGGING_PLUGIN,
  'app/top.yaml': `${HOT}resources:
  first: {type: My::Logged}
  child: {type: child.yaml, depends_on: first}
  last: {type: My::Logged, depends_on: child}`,
  'app/child.yaml': `${HOT}resources: {second: {type: My::Logged}}`,
};

function expectEachCreatedOnce(log: string) {
  const calls = log.trim().split('\n');
  expect(calls.map((call) => call.split(' ')[0])).toEqual(['first', 'second', 'second', 'last']);
  expect(calls[2]).toBe(calls[1]);
}

test.each([
  ['list', '.', /demo +CREATE_COMPLETE/],
  ['up demo top.yaml', 'app', /demo: UPDATE_COMPLETE/],
])('after kill -9 during a create, "%s" finishes it', async (command, folder, result) => {
  const here = workspace(CHAIN);
  const up = here.start('up demo top.yaml', 'app');
  await up.says(/hanging/);
  await up.kill('SIGKILL');
  // Long enough for a plan to catch it unfinished.
  here.write('app/gate', '400');
  expect((await here.ok(command, folder)).stdout).toMatch(result);
  expectEachCreatedOnce(here.read('app/calls.log'));
});

test('a command takes over when the process that it talks to is killed', async () => {
  const here = workspace(CHAIN);
  const server = await here.serve('--config app/calor.config.json');
  const up = here.start('up demo top.yaml', 'app');
  await Promise.all([server.says(/hanging/), up.says(/CREATE_IN_PROGRESS/)]);
  here.write('app/gate', '');
  await server.kill('SIGKILL');
  expect(await up.ended).toMatchObject({ status: 0, stdout: 'demo: CREATE_COMPLETE\n' });
  expectEachCreatedOnce(here.read('app/calls.log'));
});

test('commands that start at once share one home', async () => {
  const here = workspace().withExample();
  const up = (name: string) => here.run(`up ${name} top.yaml -e env.yaml --yes`);
  const [one, ...rivals] = await Promise.all(['one', 'two', 'two'].map(up));
  expect(one?.status).toBe(0);
  expect(rivals.map(({ status }) => status)).toContain(0);
  const losers = rivals.filter(({ status }) => status !== 0);
  expect(losers.filter(({ stderr }) => !stderr.includes('took over from this one'))).toEqual([]);
  expect((await here.json('list')).map(({ stack_name }) => stack_name)).toEqual(['one', 'two']);
});

const WAITING = `${HOT}resources:
  handle: {type: OS::Heat::WaitConditionHandle}
  wait: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, timeout: 3000}}
outputs:
  url: {value: {get_attr: [handle, endpoint]}}`;

test('a long wait is explained, outlives Ctrl-C, and keeps its signal URL', async () => {
  const here = workspace({ 't.yaml': WAITING });
  const up = here.start('up demo t.yaml');
  await up.says(/waiting +wait +Waiting for signals to "handle": 0 of 1 received \(\d+m \d+s left\)/);
  expect(await up.kill('SIGINT')).toMatchObject({
    status: 130,
    stderr: expect.stringContaining('calor events demo --follow'),
  });

  const { stdout: url, stderr } = await here.ok('outputs demo url');
  expect(stderr).toContain('resume with the next calor command');

  const follower = here.start('events demo --follow');
  await follower.says(/Waiting for signals/);
  expect((await fetch(url.trim(), { method: 'POST', body: '{"status": "SUCCESS"}' })).status).toBe(200);
  expect((await follower.ended).stdout).toMatch(/CREATE_COMPLETE +demo .*\n$/);
});

test('serve answers only to its own address, and only one serves a home', async () => {
  const here = workspace();
  const server = await here.serve();
  const statusWith = async (headers: Record<string, string>) => {
    const [reply] = await once(request(`${server.url}/v1/default/stacks`, { headers }).end(), 'response');
    return reply.resume().statusCode;
  };
  expect(await statusWith({})).toBe(200);
  expect(await statusWith({ origin: server.url })).toBe(200);
  expect(await statusWith({ host: 'rebound.example' })).toBe(403);
  expect(await statusWith({ origin: 'https://page.example' })).toBe(403);
  expect(await here.run('serve')).toMatchObject({ status: 1, stderr: expect.stringContaining(server.url) });
  expect((await server.kill('SIGTERM')).status).toBe(0);
});

test('serve outlasts short templates that compile to more, together, than its memory holds', async () => {
  const here = workspace();
  const { url } = await here.serve('', { env: { NODE_OPTIONS: '--max-old-space-size=128' } });
  const ten = (item) => `[${Array(10).fill(item).join()}]`;
  const aliases = `a: &a ${ten('x')}, b: &b ${ten('*a')}, c: &c ${ten('*b')}, d: &d ${ten('*c')}, e: ${ten('*d')}`;
  for (let version = 0; version < 24; version++) {
    const template = `${HOT}description: v${version}\nresources: {r: {type: OS::Heat::None, properties: {${aliases}}}}`;
    const reply = await fetch(`${url}/v1/default/validate`, {
      method: 'POST',
      headers: { 'x-auth-token': here.read('.calor/token').trim() },
      body: JSON.stringify({ template }),
    });
    expect(await reply.json()).toMatchObject({ Description: `v${version}` });
  }
});

test('a home whose port has gone to a stranger sends it nothing', async () => {
  const here = workspace().withExample();
  const server = await here.serve();
  await server.kill('SIGKILL');
  const heard: unknown[] = [];
  const stranger = createServer(({ url }, response) => response.end(String(heard.push(url))));
  onTestFinished(() => void stranger.close());
  await once(stranger.listen(Number(new URL(server.url).port), '127.0.0.1'), 'listening');
  expect((await here.ok('up demo top.yaml -e env.yaml')).stderr).toContain('Signal URLs that name that port');
  expect(heard).toEqual([]);
});

test("a copy of a home does not talk to the original's process", async () => {
  const here = workspace().withExample();
  await here.serve();
  cpSync(here.path('.calor'), here.path('copy'), { recursive: true });
  await here.ok('up demo top.yaml -e env.yaml --home copy');
  expect(await here.json('list')).toEqual([]);
});
