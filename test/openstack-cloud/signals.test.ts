// The test plays the guest, with nothing but the URLs that a server is given.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { fromJs, toJs } from 'calor-engine';
import { expect, test } from 'vitest';
import { httpSender } from '../../shared/builtins/openstack/client/http.ts';
import { head, page, pathOf, send } from '../../shared/builtins/openstack/objects/store.ts';
import { attr, cloudWorld, NETWORK, os, ref, server } from './cloud-world.ts';
import { reply } from './fake/cloud.ts';
import { LAB } from './lab.ts';

const handle = (signal_transport?) => os('Heat::WaitConditionHandle', { signal_transport });
const waiting = (more = {}, type = 'WaitCondition') =>
  os(`Heat::${type}`, { handle: ref('handle'), timeout: 600, ...more });
const swiftPair = (more?) => ({ handle: os('Heat::SwiftSignalHandle'), wait: waiting(more, 'SwiftSignal') });
const notifying = (name) => server({ user_data_format: 'RAW', user_data: attr('handle', name) });
const polling = (more = {}) => server({ user_data_format: 'SOFTWARE_CONFIG', ...more });
const config = os('Heat::SoftwareConfig', { group: 'script', config: 'true', outputs: [{ name: 'result' }] });
const deployment = (more = {}) =>
  os('Heat::SoftwareDeployment', { server: ref('box'), config: ref('config'), ...more });
const inputsOf = ({ inputs }) => Object.fromEntries(inputs.map(({ name, value }) => [name, value]));

async function guestWorld({ isLaptop = true } = {}) {
  const w = await cloudWorld({ overrides: { signalBase: () => 'http://127.0.0.1:1' } });
  w.connection.isLocal = () => !isLaptop;
  const transport = w.fake?.send ?? (await httpSender());
  const call = (method, url, body?) =>
    transport({ method, url, headers: {}, body: typeof body === 'object' ? JSON.stringify(body) : body });
  const read = async (name, attribute, reveal = true) =>
    toJs(await (await w.stack()).attributes(name, [attribute], { reveal }))[attribute];
  const made = (name) =>
    w.until(async () => {
      const found = await (await w.stack()).resource(name).catch(() => undefined);
      return found?.action === 'CREATE' && found.status === 'COMPLETE';
    });
  const containers = async () =>
    ((await w.cloud.call('object-store', 'GET', '', { query: { format: 'json', limit: 100 } })) ?? []).map(
      ({ name }) => name,
    );
  /** As the agent finds it: in the settings that the user data writes. */
  async function pollUrl(name = 'box') {
    await made(name);
    const id = await w.id(name);
    const found =
      w.fake?.table('server').get(id) ?? (await w.admin.call('compute', 'GET', `/servers/${id}`)).server;
    const data = found['OS-EXT-SRV-ATTR:user_data'];
    return /metadata_url = (\S+)/.exec(Buffer.from(data, 'base64').toString())[1];
  }
  const polled = async (url) => JSON.parse((await call('GET', url)).text);
  return {
    ...w,
    call,
    read,
    made,
    containers,
    pollUrl,
    polled,
    /** Has a shell expand the command, and makes the request that curl 7 would, given `body` as more data. */
    async notify(command, body?) {
      const script = `curl() { printf '%s\\n' "$@"; }; ${command}`;
      const words = execFileSync('sh', ['-c', script], { encoding: 'utf8' }).trim().split('\n');
      const [method, url] = [words[2], words.at(-1)];
      const own = words.filter((_word, index) => words[index - 1] === '--data-binary');
      const data = body === undefined ? own : [...own, body && JSON.stringify(body)];
      expect(data, 'with no data curl sends no length, which Swift refuses').not.toEqual([]);
      rmSync(/\/signal(\/[^?]+)/.exec(url)[1]);
      expect((await call(method, url, data.join('&'))).status).toBe(201);
    },
    /** Waits for this many runs of the action, and answers each. */
    async apply(url, action, body, count = 1) {
      const due = async () =>
        (await polled(url)).deployments.map(inputsOf).filter((one) => one.deploy_action === action);
      await w.until(async () => (await due()).length === count);
      const runs = await due();
      for (const run of runs)
        expect((await call(run.deploy_signal_verb, run.deploy_signal_id, body)).status).toBe(201);
      return runs;
    },
    async finish(left = []) {
      await w.finish();
      expect(await containers()).toEqual(left);
    },
  };
}

test('every signal to a SwiftSignalHandle counts, and its URL is secret', async () => {
  const w = await guestWorld();
  await w.begin(swiftPair({ count: 4 }), { shows: { url: ref('handle') } });
  await w.made('handle');
  const command = await w.read('handle', 'curl_cli');
  for (const body of [undefined, '', { id: 'a', data: 'old' }, { id: 'a', data: 'new' }])
    await w.notify(command, body);
  await w.call('PUT', await w.read('handle', 'endpoint'), { id: 'b', data: [1] });
  expect(await w.settle()).toBe('CREATE_COMPLETE');
  expect(JSON.parse(await w.read('wait', 'data'))).toEqual({ 1: null, 2: null, a: 'new', b: [1] });
  const stack = await w.stack();
  const shown = [
    await w.read('handle', 'curl_cli', false),
    await stack.outputs(undefined, { reveal: false }),
    await stack.resource('handle'),
  ];
  expect(JSON.stringify(shown, (_key, one) => (one instanceof Map ? [...one] : one))).not.toContain(
    'temp_url_sig',
  );
  await w.finish();
});

test.each([
  [{ status: 'FAILURE', reason: 'no disk' }, /WaitConditionFailure: no disk/],
  ['password=1', /WaitConditionFailure: A signal must be a JSON object$/],
  [undefined, /WaitConditionTimeout: 0 of 1/],
])('the signal %j fails the wait', async (body, message) => {
  const w = await guestWorld();
  await w.begin(swiftPair({ timeout: body ? 600 : 1 }));
  await w.made('handle');
  if (body) await w.call('PUT', await w.read('handle', 'endpoint'), body);
  expect(await w.settle()).toMatch(message);
  await w.finish();
});

test.skipIf(LAB)('where the cloud keeps versions, signals to the one URL count once each', async () => {
  const w = await guestWorld();
  w.fake.swift.hasVersions = true;
  await w.begin(swiftPair({ count: 120 }));
  await w.made('handle');
  const url = await w.read('handle', 'endpoint');
  await w.call('PUT', url, { data: 0 });
  await w.until(async () => /1 of 120/.test((await (await w.stack()).resource('wait')).reason));
  for (let data = 1; data < 120; data++) await w.call('PUT', url, { data });
  expect(await w.settle()).toBe('CREATE_COMPLETE');
  expect(Object.values(JSON.parse(await w.read('wait', 'data')))).toEqual([...Array(120).keys()]);
  await w.finish();
});

test.each(['x-account-meta-temp-url-key', 'x-account-meta-temp-url-key-2'])(
  'TEMP_URL_SIGNAL signs with the %s that is there',
  async (name) => {
    const w = await guestWorld({ isLaptop: false });
    await send(w.cloud, 'POST', '', { [name]: 'theirs' });
    await w.begin({ handle: handle('TEMP_URL_SIGNAL'), wait: waiting() });
    await w.made('handle');
    await w.call('PUT', JSON.parse(await w.read('handle', 'signal')).alarm_url, '');
    expect(await w.settle()).toBe('CREATE_COMPLETE');
    expect(Object.entries(await head(w.cloud, '')).filter(([key]) => key.includes('temp-url'))).toEqual([
      [name, 'theirs'],
    ]);
    await w.finish();
  },
);

test("a key that is set after Calor's own leaves its URLs working", async () => {
  const w = await guestWorld();
  const keyed = os(
    'Swift::Container',
    { 'X-Account-Meta': { 'Temp-URL-Key': 'mine' } },
    { depends_on: 'handle' },
  );
  expect(await w.create({ handle: os('Heat::SwiftSignalHandle'), keyed })).toBe('CREATE_COMPLETE');
  expect((await w.call('PUT', await w.read('handle', 'endpoint'), '')).status).toBe(201);
  await w.finish();
});

test('an unchanged template with curl_cli works from a laptop, and calor signal still counts', async () => {
  const w = await guestWorld();
  await w.begin({ ...NETWORK, handle: handle(), box: notifying('curl_cli'), wait: waiting({ count: 2 }) });
  await w.made('box');
  await w.notify(await w.read('handle', 'curl_cli'), { data: 'guest' });
  await (await w.stack()).signal('handle', fromJs({ data: 'user' }));
  expect(await w.settle()).toBe('CREATE_COMPLETE');
  expect(JSON.parse(await w.read('wait', 'data'))).toEqual({ 1: 'user', 2: 'guest' });
  await w.finish();
});

test('deployments with the default transports go through Swift from a laptop, in every action', async () => {
  const w = await guestWorld();
  const group = os('Heat::SoftwareDeploymentGroup', { servers: { a: ref('box') }, config: ref('config') });
  const resources = (n, metadata = {}) => ({
    ...NETWORK,
    config,
    group,
    box: { ...polling(), metadata },
    run: deployment({ input_values: { n }, actions: ['CREATE', 'UPDATE', 'DELETE'] }),
  });
  await w.begin(resources(1));
  const url = await w.pollUrl();
  const [first] = await w.apply(url, 'CREATE', { deploy_status_code: 0, result: 'one' }, 2);
  expect(first).toMatchObject({ deploy_signal_transport: 'TEMP_URL_SIGNAL', deploy_signal_verb: 'PUT' });
  expect(await w.settle()).toBe('CREATE_COMPLETE');
  expect([await w.read('run', 'result'), await w.read('group', 'result')]).toEqual(['one', { a: 'one' }]);

  await (await w.stack()).update(w.requestOf(resources(2, { role: 'web' })));
  await w.apply(url, 'UPDATE', { deploy_status_code: 3 });
  expect(await w.settle()).toMatch(/exited with status code 3/);
  expect(await w.polled(url)).toMatchObject({
    role: 'web',
    'os-collect-config': { request: { metadata_url: url } },
  });

  await (await w.stack()).delete();
  await w.apply(url, 'DELETE', {});
  expect(await w.settle()).toBe('DELETE_COMPLETE');
  expect(await w.containers()).toEqual([]);
});

test('deployment_swift_data names the object, and the rest of its container is left alone', async () => {
  const w = await guestWorld({ isLaptop: false });
  await send(w.cloud, 'PUT', '/mine');
  await send(w.cloud, 'PUT', pathOf('mine', 'other'), {}, 'data');
  const box = polling({
    software_config_transport: 'POLL_TEMP_URL',
    deployment_swift_data: { container: 'mine', object: 'é a/b' },
  });
  await w.begin({ ...NETWORK, config, box, run: deployment({ signal_transport: 'TEMP_URL_SIGNAL' }) });
  const url = await w.pollUrl();
  await w.apply(url, 'CREATE', {});
  expect(await w.settle()).toBe('CREATE_COMPLETE');
  expect(await w.update({ ...NETWORK, box })).toBe('UPDATE_COMPLETE');
  expect((await w.polled(url)).deployments).toEqual([]);
  await w.finish(['mine']);
  expect((await page(w.cloud, 'mine')).map(({ name }) => name)).toEqual(['other']);
});

test.skipIf(LAB)(
  'a container that was made for deployment_swift_data goes with the last server',
  async () => {
    const w = await guestWorld();
    const box = polling({
      software_config_transport: 'POLL_TEMP_URL',
      deployment_swift_data: { container: 'ours' },
    });
    expect(await w.create({ ...NETWORK, first: box })).toBe('CREATE_COMPLETE');
    expect(await w.update({ ...NETWORK, second: box })).toBe('UPDATE_COMPLETE');
    expect((await w.polled(await w.pollUrl('second'))).deployments).toEqual([]);
    await w.finish();
  },
);

test.skipIf(LAB)(
  'a deployment fails at once if its server polls a host that it can no longer reach',
  async () => {
    const w = await guestWorld({ isLaptop: false });
    await w.create({ ...NETWORK, box: polling() });
    w.connection.isLocal = () => false;
    expect(await w.update({ ...NETWORK, box: polling(), config, run: deployment() })).toMatch(
      /does not poll Swift/,
    );
    await w.finish();
  },
);

test('a host that can be reached is polled and signalled directly', async () => {
  const w = await guestWorld({ isLaptop: false });
  await w.begin({ ...NETWORK, config, box: polling(), run: deployment(), handle: handle() });
  expect(await w.pollUrl()).toMatch(/^http:\/\/127.0.0.1:1\/v1\/signal\/.*\/metadata$/);
  await w.until(async () => /Waiting/.test((await (await w.stack()).resource('run')).reason));
  await (await w.stack()).signal('run', fromJs({ result: 'direct' }));
  expect(await w.settle()).toBe('CREATE_COMPLETE');
  expect(await w.read('handle', 'curl_cli')).toContain('-X POST');
  expect(await w.containers()).toEqual([]);
  await w.finish();
});

test.skipIf(LAB).each([503, 498])(
  'signals outlast a Swift that answers %i for a long while',
  async (status) => {
    const w = await guestWorld();
    await w.begin({ ...NETWORK, ...swiftPair({ timeout: 3000 }), config, box: polling(), run: deployment() });
    await w.apply(await w.pollUrl(), 'CREATE', { result: 'kept' });
    await w.call('PUT', await w.read('handle', 'endpoint'), { data: 'kept' });
    w.fake.interceptors.push((call) =>
      call.includes('object-store') ? reply(status, 'Not now') : undefined,
    );
    await w.pass(600);
    for (const name of ['wait', 'run'])
      expect((await (await w.stack()).resource(name)).reason).toContain(`Swift answered ${status}`);
    w.fake.interceptors.pop();
    expect(await w.settle()).toBe('CREATE_COMPLETE');
    expect([await w.read('wait', 'data'), await w.read('run', 'result')]).toEqual(['{"1": "kept"}', 'kept']);
  },
);

test.skipIf(LAB)('lost replies and a failed create leave no container', async () => {
  const w = await guestWorld();
  const seen = new Set();
  w.fake.interceptors.push((call, proceed) => {
    if (call === 'POST /compute/v2.1/servers')
      return { status: 403, headers: {}, text: 'No room', body: null };
    if (!/^(?:PUT|POST|DELETE) \/object-store/.test(call) || seen.has(call)) return undefined;
    seen.add(call);
    proceed();
    throw Object.assign(new Error('lost'), { retryable: true });
  });
  expect(await w.create({ ...NETWORK, a: handle(), b: handle(), box: polling() })).toMatch(/No room/);
  expect(await w.containers()).toHaveLength(3);
  await w.finish();
});

test.skipIf(LAB)(
  'a Swift that lists no digests gets SHA-1, and handles made together share one key',
  async () => {
    const w = await guestWorld();
    w.fake.swift.tempurl = {};
    const names = ['a', 'b', 'c'];
    await w.create(Object.fromEntries(names.map((name) => [name, os('Heat::SwiftSignalHandle')])));
    for (const name of names)
      expect((await w.call('PUT', await w.read(name, 'endpoint'), '')).status).toBe(201);
  },
);

test.each([
  ['the endpoint of the default transport', { handle: handle(), box: notifying('endpoint') }],
  ['CFN_SIGNAL', { handle: handle('CFN_SIGNAL'), box: notifying('signal') }],
])('a laptop refuses a server with %s, and names the way round', async (_name, resources) => {
  const error = await (await guestWorld()).create({ ...NETWORK, ...resources }).catch((thrown) => thrown);
  expect(error.diagnostics).toMatchObject([
    { code: 'unreachable', hint: expect.stringContaining('TEMP_URL_SIGNAL') },
  ]);
});

test.skipIf(LAB)('with no temporary URLs a laptop refuses what must signal, and nothing else', async () => {
  const w = await guestWorld();
  w.fake.swift.tempurl = undefined;
  for (const resources of [
    { handle: handle(), box: notifying('curl_cli') },
    { config, box: polling(), run: deployment() },
  ])
    await expect(w.create({ ...NETWORK, ...resources })).rejects.toThrow(/has no Swift with temporary URLs/);
  expect(await w.create({ ...NETWORK, box: polling(), handle: handle() })).toBe('CREATE_COMPLETE');
  expect(await w.containers()).toEqual([]);
});

test.skipIf(LAB).each([
  ['a simulated stack', { simulate: true }, swiftPair()],
  ['the AWS mapping', { environmentFiles: ['openstack-on-aws'] }, {}],
])('%s does not touch Swift', async (_name, given, more) => {
  const w = await guestWorld();
  expect(await w.create({ ...more, other: handle('TEMP_URL_SIGNAL') }, given)).toBe('CREATE_COMPLETE');
  expect(w.fake.calls.filter((call) => call.includes('object-store'))).toEqual([]);
});
