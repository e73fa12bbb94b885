// What a real cloud does now and then, and the lab never does.
import { describe, expect, test } from 'vitest';
import { cloudWorld, NETWORK, os, port, ref, ROUTED, server } from './cloud-world.ts';
import { reply } from './fake/cloud.ts';
import { LAB } from './lab.ts';

const lost = () => Object.assign(new Error('The connection was reset'), { retryable: true });
const changes = (call) => !call.startsWith('GET') && !call.includes('/auth/');

const stackOf = (isLater) => ({
  ...ROUTED,
  net: os('Neutron::Net', { name: 'office', tags: ['a'] }),
  group: os('Neutron::SecurityGroup', { name: 'web', rules: [{ protocol: isLater ? 'udp' : 'tcp' }] }),
  rule: os('Neutron::SecurityGroupRule', { security_group: ref('group'), protocol: 'icmp' }),
  port: port({ fixed_ips: [{ ip_address: '10.7.0.9' }] }),
  loose: port(),
  address: os('Neutron::FloatingIP', { floating_network: 'public', port_id: ref('port') }),
  route: os('Neutron::ExtraRoute', {
    router_id: ref('router'),
    destination: '172.21.0.0/16',
    nexthop: '10.7.0.250',
  }),
  key: os('Nova::KeyPair', { name: 'deploy' }),
  spread: os('Nova::ServerGroup', { name: 'spread' }),
  named: server({ name: 'app (1)', networks: [{ port: ref('port') }], user_data: String(isLater) }),
  unnamed: server({
    flavor: isLater ? 'm1.small' : 'm1.tiny',
    networks: [{ subnet: ref('subnet') }, ...(isLater ? [{ network: ref('net') }] : [])],
  }),
  data: os('Cinder::Volume', { name: 'data', size: isLater ? 2 : 1 }),
  scratch: os('Cinder::Volume', { size: 1 }),
  attachment: os('Cinder::VolumeAttachment', { instance_uuid: ref('named'), volume_id: ref('data') }),
});

const counts = (fake) =>
  Object.fromEntries(
    [
      'network',
      'subnet',
      'router',
      'port',
      'floatingip',
      'security_group',
      'security_group_rule',
      'server',
      'server_group',
      'keypair',
      'volume',
    ].map((table) => [table, fake.all(table).length]),
  );

/** What the cloud holds after each step. */
async function play(w) {
  expect(await w.create(stackOf(false))).toBe('CREATE_COMPLETE');
  const made = counts(w.fake);
  expect(await w.update(stackOf(true))).toBe('UPDATE_COMPLETE');
  const updated = counts(w.fake);
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
  await w.finish();
  await w.pass(60);
  return [made, updated, counts(w.fake)];
}

/** The first of each request that would change something. */
function onEachChange(fake, fault) {
  const seen = new Set();
  fake.interceptors.push((call, proceed, { body }) => {
    const isNew = changes(call) && !seen.has(call + body);
    seen.add(call + body);
    return isNew ? fault(proceed) : undefined;
  });
  return seen;
}

describe.skipIf(LAB)('on the fake', () => {
  test.each([
    ['its reply is lost', () => (proceed) => (proceed(), Promise.reject(lost()))],
    [
      'a proxy answers 504 in its place',
      () => (proceed) => (proceed(), reply(504, '<html>Gateway Timeout</html>')),
    ],
    ['it never arrives', () => () => Promise.reject(lost())],
    [
      'it arrives after Calor has given up on it',
      (w) => (proceed) => (w.clock.after(45_000, proceed), Promise.reject(lost())),
    ],
  ])('nothing is made twice or left behind if, for every change, %s', async (_name, fault) => {
    const expected = await play(await cloudWorld());
    const w = await cloudWorld();
    const seen = onEachChange(w.fake, fault(w));
    expect(await play(w)).toEqual(expected);
    expect([...seen].filter(changes).length).toBeGreaterThan(30);
  });

  test('a twin that arrives after the create has ended goes with its resource', async () => {
    const w = await cloudWorld();
    expect(await w.create(NETWORK)).toBe('CREATE_COMPLETE');
    const late = [];
    onEachChange(w.fake, (proceed) => (late.push(proceed), Promise.reject(lost())));
    expect(
      await w.update({
        ...NETWORK,
        port: port({ name: 'p' }),
        box: server(),
        data: os('Cinder::Volume', { size: 1 }),
      }),
    ).toBe('UPDATE_COMPLETE');
    for (const arrive of late.splice(0)) arrive();
    await w.pass(10);
    expect(counts(w.fake)).toMatchObject({ server: 2, volume: 2 });
    await w.finish();
  });

  test('a 429 is waited out for as long as it asks, however often it comes', async () => {
    const w = await cloudWorld();
    const times = [];
    w.fake.interceptors.push(
      (call) =>
        call === 'POST /network/v2.0/networks' &&
        times.push(w.clock.now()) <= 20 &&
        reply(429, 'Slow down', { 'retry-after': '45' }),
    );
    expect(await w.create(NETWORK)).toBe('CREATE_COMPLETE');
    expect(times.slice(1).map((time, index) => (time - times[index]) / 1000)).toEqual(
      Array.from({ length: 20 }, () => 45),
    );
  });

  test('a token that expires, or is revoked, in the middle of an operation is renewed', async () => {
    const w = await cloudWorld();
    await w.begin({
      ...NETWORK,
      pause: os('Heat::TestResource', { action_wait_secs: { create: 600 } }),
      box: { ...server(), depends_on: 'pause' },
    });
    await w.pass(10);
    w.fake.tokens.clear();
    w.fake.tokenSeconds = 2;
    expect(await w.settle()).toBe('CREATE_COMPLETE');
    expect(w.fake.calls.filter((call) => call === 'POST /identity/v3/auth/tokens').length).toBeGreaterThan(2);
  });

  test('a 404 from Keystone does not pass for the resource being gone', async () => {
    const w = await cloudWorld();
    expect(await w.create(NETWORK)).toBe('CREATE_COMPLETE');
    w.fake.tokens.clear();
    w.fake.interceptors.push((call) => call.includes('/auth/') && reply(404, 'No such project'));
    expect(await w.act('delete')).toMatch(/^DELETE_FAILED.*Keystone .* answered 404/);
  });

  test('a refusal that will not pass fails at once, in the words of the service', async () => {
    const w = await cloudWorld();
    const body = {
      NeutronError: { type: 'OverQuota', message: "Quota exceeded for resources: ['network'].", detail: '' },
    };
    w.fake.interceptors.push((call) => call === 'POST /network/v2.0/networks' && reply(409, body));
    const start = w.clock.now();
    expect(await w.create(NETWORK)).toMatch(
      /^CREATE_FAILED.*Neutron answered 409: Quota exceeded for resources: \['network'\]\.$/,
    );
    expect(w.clock.now() - start).toBeLessThan(5000);
  });

  test('requests are made with the newest microversion that both sides know', async () => {
    const w = await cloudWorld();
    w.fake.novaVersion = '2.9';
    const sent = [];
    w.fake.interceptors.push((call, _proceed, exchange) => {
      if (call.startsWith('POST /compute')) sent.push(exchange);
    });
    expect(
      await w.create({ ...NETWORK, box: server({ networks: [] }), group: os('Nova::ServerGroup') }),
    ).toBe('CREATE_COMPLETE');
    expect(sent.map(({ headers }) => headers['openstack-api-version'])).toEqual([
      'compute 2.9',
      'compute 2.9',
    ]);
    expect(w.fake.all('server_group')).toMatchObject([{ policies: ['anti-affinity'] }]);
    expect(sent.map(({ body }) => body).join()).not.toContain('auto');
  });

  test('a name stays one segment of a path', async () => {
    const w = await cloudWorld();
    expect(await w.create({ key: os('Nova::KeyPair', { name: '../servers/x?y#z' }) })).toBe(
      'CREATE_COMPLETE',
    );
    expect(await w.act('delete')).toBe('DELETE_COMPLETE');
    expect(w.fake.calls).toContain('DELETE /compute/v2.1/os-keypairs/..%2Fservers%2Fx%3Fy%23z');
    await expect(w.create({ box: server({ networks: [], key_name: '..' }) })).rejects.toThrow('".." is not');
  });
});
