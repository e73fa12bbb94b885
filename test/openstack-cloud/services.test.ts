// Designate, Aodh and Barbican, which the lab does not have, and what holds for the types of all the lesser services.
import { inspect } from 'node:util';
import { fromJs, toJs } from 'calor-engine';
import { describe, expect, test } from 'vitest';
import { attr, cloudWorld, NETWORK, os, ref } from './cloud-world.ts';
import { LAB } from './lab.ts';

const HOOK = 'trust+https://hooks.example.org/signal/unguessable';
const PAYLOAD = 'correct horse';
const zone = (more = {}) =>
  os('Designate::Zone', { name: 'example.org.', email: 'dns@example.org', ...more });
const records = (more = {}) =>
  os('Designate::RecordSet', {
    zone: 'example.org.',
    name: 'www',
    type: 'A',
    records: ['192.0.2.1'],
    ...more,
  });
const RULE = { metric: 'cpu', resource_type: 'instance', aggregation_method: 'rate:mean', threshold: 80 };
const alarm = (more = {}) =>
  os('Aodh::GnocchiAggregationByResourcesAlarm', { ...RULE, query: '{}', ...more });
const secret = (payload, more = {}) => os('Barbican::Secret', { name: 'key', payload, ...more });
const roles = [{ role: 'member', project: ref('project') }];

const everything = (isLater = false) => ({
  ...NETWORK,
  balancer: os('Octavia::LoadBalancer', { name: 'front', vip_subnet: ref('subnet') }),
  listener: os('Octavia::Listener', { loadbalancer: ref('balancer'), protocol: 'HTTP', protocol_port: 80 }),
  pool: os('Octavia::Pool', {
    name: 'web',
    listener: ref('listener'),
    protocol: 'HTTP',
    lb_algorithm: 'SOURCE_IP',
  }),
  member: os('Octavia::PoolMember', {
    pool: ref('pool'),
    address: '10.7.0.9',
    protocol_port: 80,
    weight: isLater ? 2 : 1,
  }),
  monitor: os('Octavia::HealthMonitor', {
    pool: ref('pool'),
    type: 'TCP',
    delay: 5,
    timeout: 3,
    max_retries: 3,
  }),
  policy: os('Octavia::L7Policy', { listener: ref('listener'), action: 'REJECT' }),
  rule: os('Octavia::L7Rule', {
    l7policy: ref('policy'),
    type: 'PATH',
    compare_type: 'EQUAL_TO',
    value: '/',
  }),
  image: os('Glance::WebImage', {
    name: 'disk',
    location: 'https://example.org/disk',
    disk_format: 'raw',
    container_format: 'bare',
    ...(!isLater && { os_distro: 'debian' }),
  }),
  flavor: os('Nova::Flavor', {
    name: 'own',
    ram: 64,
    vcpus: 1,
    is_public: false,
    extra_specs: { a: isLater },
  }),
  project: os('Keystone::Project', { name: 'team' }),
  role: os('Keystone::Role', { domain: 'default' }),
  group: os('Keystone::Group'),
  user: os('Keystone::User', { password: PAYLOAD, groups: isLater ? [] : [ref('group')] }),
  given: os('Keystone::UserRoleAssignment', {
    user: 'other',
    roles: isLater ? [...roles, { role: 'reader', domain: 'default' }] : roles,
  }),
  zone: zone({ ttl: isLater ? 60 : 300 }),
  records: records(),
  alarm: alarm({ threshold: isLater ? 90 : 80, alarm_actions: [HOOK] }),
  sick: os('Aodh::LBMemberHealthAlarm', { pool: ref('pool'), stack: 's', autoscaling_group_id: 'g' }),
  secret: secret(PAYLOAD),
  namesake: secret('another'),
  box: os('Barbican::CertificateContainer', { name: 'tls', certificate_ref: ref('secret') }),
});

const TABLES =
  'loadbalancer listener pool member healthmonitor l7policy rule image flavor project role group user grant zone recordset alarm secret container'.split(
    ' ',
  );
const counts = (fake) => Object.fromEntries(TABLES.map((table) => [table, fake.all(table).length]));

describe.skipIf(LAB)('on the fake', () => {
  test("a record set's name is completed with its zone's, and both change in place", async () => {
    const w = await cloudWorld();
    const first = { zone: zone({ description: 'Ours' }), records: records({ ttl: 60 }) };
    expect(await w.create(first, { shows: { serial: attr('zone', 'serial') } })).toBe('CREATE_COMPLETE');
    expect(Number((await w.outputs()).serial)).toBe(1);
    expect(w.fake.all('zone')).toMatchObject([{ status: 'ACTIVE', description: 'Ours' }]);
    expect(w.fake.all('recordset')).toMatchObject([
      { name: 'www.example.org.', status: 'ACTIVE', description: null },
    ]);
    const second = { zone: zone({ ttl: 300 }), records: records({ records: ['192.0.2.2'] }) };
    expect(await w.plan(second)).toEqual({ zone: 'update', records: 'update' });
    expect(await w.update(second)).toBe('UPDATE_COMPLETE');
    expect(w.fake.all('zone')).toMatchObject([{ ttl: 300, description: null }]);
    expect(w.fake.all('recordset')).toMatchObject([{ records: ['192.0.2.2'], ttl: null, status: 'ACTIVE' }]);
    w.fake.all('recordset')[0].records = ['192.0.2.3'];
    expect(await w.act('check')).toMatch(/^CHECK_FAILED.*records/);
    expect(await w.act('delete')).toBe('DELETE_COMPLETE');
    expect(counts(w.fake)).toMatchObject({ zone: 0, recordset: 0 });
  });

  test('a secondary zone takes the older spelling of primaries', async () => {
    const w = await cloudWorld();
    expect(await w.create({ zone: zone({ type: 'SECONDARY', masters: ['192.0.2.53'] }) })).toBe(
      'CREATE_COMPLETE',
    );
    expect(w.fake.all('zone')).toMatchObject([{ masters: ['192.0.2.53'] }]);
  });

  test('an update of an alarm keeps its name and state, and a check sees its rule', async () => {
    const w = await cloudWorld();
    expect(
      await w.create({ alarm: alarm({ granularity: 600, alarm_actions: [HOOK], ok_queues: ['a&b'] }) }),
    ).toBe('CREATE_COMPLETE');
    const [made] = w.fake.all('alarm');
    expect(made).toMatchObject({
      id: await w.id('alarm'),
      alarm_actions: [HOOK],
      ok_actions: ['trust+zaqar://?queue_name=a%26b'],
    });
    made.state = 'alarm';
    expect(await w.update({ alarm: alarm({ threshold: 90 }) })).toBe('UPDATE_COMPLETE');
    const [updated] = w.fake.all('alarm');
    expect(updated).toMatchObject({ name: made.name, state: 'alarm', alarm_actions: [], ok_actions: [] });
    const rule = updated.gnocchi_aggregation_by_resources_threshold_rule;
    expect(rule).toEqual({ ...RULE, query: '{}', threshold: 90 });
    rule.query = '{"and": []}';
    expect(await w.act('check')).toBe('CHECK_COMPLETE');
    rule.threshold = 5;
    expect(await w.act('check')).toMatch(/^CHECK_FAILED.*threshold/);
  });

  const BOTH = [{ type: 'gnocchi_resources_threshold', ...RULE }, { or: [] }];
  test.each([
    [
      'Aodh::GnocchiResourcesAlarm',
      { ...RULE, resource_id: 'r' },
      'gnocchi_resources_threshold',
      { ...RULE, resource_id: 'r' },
    ],
    [
      'Ceilometer::GnocchiAggregationByMetricsAlarm',
      { metrics: ['m'], threshold: 1 },
      'gnocchi_aggregation_by_metrics_threshold',
      { metrics: ['m'], threshold: 1 },
    ],
    ['Aodh::EventAlarm', {}, 'event', { event_type: '*', query: [] }],
    [
      'Aodh::CompositeAlarm',
      { composite_rule: { operator: 'and', rules: BOTH } },
      'composite',
      { and: BOTH },
    ],
    [
      'Ceilometer::Alarm',
      {
        meter_name: 'cpu_util',
        threshold: 50,
        matching_metadata: { 'metering.stack': 7, 'metadata.host': 'a' },
      },
      'threshold',
      {
        meter_name: 'cpu_util',
        threshold: 50,
        query: [
          { field: 'metadata.user_metadata.stack', op: 'eq', value: '7' },
          { field: 'metadata.host', op: 'eq', value: 'a' },
        ],
      },
    ],
  ])('OS::%s gives Aodh its rule', async (name, properties, type, rule) => {
    const w = await cloudWorld();
    expect(await w.create({ alarm: os(name, properties) })).toBe('CREATE_COMPLETE');
    expect(w.fake.all('alarm')[0][`${type}_rule`]).toEqual(rule);
    expect(await w.act('check')).toBe('CHECK_COMPLETE');
  });

  test("a secret's ID is its URL, which containers take, and no request goes to that host", async () => {
    const w = await cloudWorld();
    const hosts = new Set();
    w.fake.interceptors.push((_call, _proceed, { url }) => void hosts.add(new URL(url).origin));
    const resources = {
      text: secret(PAYLOAD),
      bytes: secret('/w==', { name: 'bytes', payload_content_encoding: 'base64' }),
      box: os('Barbican::GenericContainer', { secrets: [{ name: 'a', ref: ref('text') }] }),
      pair: os('Barbican::RSAContainer', { public_key_ref: 'bytes', private_key_ref: ref('text') }),
    };
    const shows = {
      text: attr('text', 'decrypted_payload'),
      bytes: attr('bytes', 'decrypted_payload'),
      box: attr('box', 'secret_refs'),
      pair: attr('pair', 'secret_refs'),
    };
    expect(await w.create(resources, { shows })).toBe('CREATE_COMPLETE');
    const [text, bytes] = [await w.id('text'), await w.id('bytes')];
    expect(text).toMatch(/^https:\/\/inside.invalid\/v1\/secrets\/[\da-f-]{36}$/);
    expect(await w.outputs()).toEqual({
      text: PAYLOAD,
      bytes: null,
      box: [{ name: 'a', secret_ref: text }],
      pair: [
        { name: 'public_key', secret_ref: bytes },
        { name: 'private_key', secret_ref: text },
      ],
    });
    expect(await w.act('delete')).toBe('DELETE_COMPLETE');
    expect(counts(w.fake)).toMatchObject({ secret: 0, container: 0 });
    expect([...hosts]).toEqual([w.fake.url]);
  });

  test.each([false, true])(
    'payloads, passwords and action URLs are masked (simulated: %s)',
    async (simulate) => {
      const w = await cloudWorld();
      const resources = {
        alarm: alarm({ alarm_actions: [HOOK] }),
        secret: secret(PAYLOAD),
        user: os('Keystone::User', { password: PAYLOAD }),
      };
      const names = Object.keys(resources);
      const shows = Object.fromEntries(
        names.flatMap((name) => [
          [name, attr(name)],
          [`${name}_show`, attr(name, 'show')],
        ]),
      );
      expect(await w.create(resources, { shows, simulate })).toBe('CREATE_COMPLETE');
      const stack = await w.stack();
      const later = {
        ...resources,
        alarm: alarm({ alarm_actions: [`${HOOK}2`] }),
        secret: secret(`${PAYLOAD}2`),
      };
      const seen = inspect(
        [
          await stack.outputs(undefined, { reveal: false }),
          await stack.plan(w.requestOf(later)),
          await Promise.all(names.map((name) => stack.resource(name))),
        ],
        { depth: null },
      );
      expect(seen).toContain('secret_show');
      expect(seen).not.toMatch(/unguessable|correct horse/);
    },
  );

  test('a simulated stack needs no service', async () => {
    const w = await cloudWorld();
    const before = w.fake.calls.length;
    const shows = { address: attr('balancer', 'vip_address'), team: attr('project', 'name') };
    expect(await w.create(everything(), { shows, simulate: true })).toBe('CREATE_COMPLETE');
    expect(await w.outputs()).toEqual({ address: expect.stringMatching(/^10\./), team: 'team' });
    expect(w.fake.calls).toHaveLength(before);
  });

  const lost = () =>
    Promise.reject(Object.assign(new Error('The connection was reset'), { retryable: true }));
  test.each([
    ['its reply is lost', () => (proceed) => (proceed(), lost())],
    ['it never arrives', () => lost],
    ['it arrives late', (w) => (proceed) => (w.clock.after(6000, proceed), lost())],
  ])('nothing is made twice or left behind if, for every change, %s', async (_name, faultIn) => {
    const w = await cloudWorld();
    const [empty, seen, fault] = [counts(w.fake), new Set(), faultIn(w)];
    w.fake.interceptors.push((call, proceed, { body }) => {
      if (/^(?:GET|HEAD)|\/auth\//.test(call) || seen.has(call + body)) return undefined;
      seen.add(call + body);
      return fault(proceed);
    });
    const more = { grant: 2, alarm: 2, secret: 2 };
    const full = Object.fromEntries(TABLES.map((table) => [table, empty[table] + (more[table] ?? 1)]));
    const shows = { one: attr('secret', 'decrypted_payload'), two: attr('namesake', 'decrypted_payload') };
    expect(await w.create(everything(), { shows })).toBe('CREATE_COMPLETE');
    expect(await w.outputs()).toEqual({ one: PAYLOAD, two: 'another' });
    expect(counts(w.fake)).toEqual(full);
    expect(await w.update(everything(true))).toBe('UPDATE_COMPLETE');
    expect(counts(w.fake)).toEqual(full);
    expect(await w.act('check')).toBe('CHECK_COMPLETE');
    await w.finish();
    await w.pass(60);
    expect(counts(w.fake)).toEqual(empty);
  });

  test('a stack that is adopted by its IDs alone is whole, and is deleted whole', async () => {
    const w = await cloudWorld();
    const empty = counts(w.fake);
    expect(await w.create(everything())).toBe('CREATE_COMPLETE');
    const archive = toJs(fromJs(await (await w.stack()).abandon()));
    await w.settle();
    const bare = Object.entries(archive.resources).map(([name, { type, resource_id }]) => [
      name,
      { type, resource_id },
    ]);
    // Another host, with none of this one's records.
    const other = await cloudWorld({ overrides: { clouds: new Map([['openstack', w.connection]]) } });
    const start = other.clock.now();
    expect(await other.create(everything(), { adopt: fromJs({ resources: Object.fromEntries(bare) }) })).toBe(
      'ADOPT_COMPLETE',
    );
    expect(await other.plan(everything())).toEqual({});
    w.fake.now = () => w.clock.now() + other.clock.now() - start;
    expect(await other.act('delete')).toBe('DELETE_COMPLETE');
    expect(counts(w.fake)).toEqual(empty);
  });

  test('what another stack has can be read through external_id, and is left alone', async () => {
    const w = await cloudWorld();
    expect(await w.create(everything())).toBe('CREATE_COMPLETE');
    const full = counts(w.fake);
    const parents = { member: { pool: 'web' }, records: { zone: 'example.org.' } };
    const names = [
      'balancer',
      'member',
      'image',
      'flavor',
      'project',
      'user',
      'zone',
      'records',
      'alarm',
      'secret',
      'box',
    ];
    const external = async (name) => [
      name,
      { type: everything()[name].type, properties: parents[name], external_id: await w.id(name) },
    ];
    const resources = Object.fromEntries(await Promise.all(names.map(external)));
    const shows = {
      address: attr('member', 'show', 'address'),
      payload: attr('secret', 'decrypted_payload'),
    };
    expect(await w.create(resources, { shows }, 'reader')).toBe('CREATE_COMPLETE');
    expect((await (await w.stack('reader')).outputs()).map(({ value }) => value)).toEqual([
      '10.7.0.9',
      PAYLOAD,
    ]);
    expect(await w.create({ member: { ...resources.member, properties: {} } }, {}, 'lost')).toMatch(
      /It needs pool/,
    );
    expect(await w.act('delete', 'reader')).toBe('DELETE_COMPLETE');
    expect(counts(w.fake)).toEqual(full);
  });

  test.each([
    ['octavia.loadbalancer', 'front'],
    ['neutron.lbaas.pool', 'web'],
    ['neutron.lbaas.provider', 'amphora'],
    ['designate.zone', 'example.org.'],
    ['barbican.container', 'tls'],
    ['keystone.project', 'team{Default}'],
    ['keystone.role', 'member'],
    ['keystone.region', 'RegionOne'],
  ])('the constraint %s is checked against the cloud', async (constraint, name) => {
    const w = await cloudWorld();
    for (const [table, own] of Object.entries({
      loadbalancer: 'front',
      pool: 'web',
      zone: 'example.org.',
      container: 'tls',
      project: 'team',
    }))
      w.fake.add(table, { name: own, domain_id: 'default' });
    const asking = (value) => ({
      top: {
        parameters: {
          p: { type: 'string', default: value, constraints: [{ custom_constraint: constraint }] },
        },
      },
    });
    await expect(w.create(NETWORK, asking('nothing'))).rejects.toThrow(/is not the name or the ID of any/);
    expect(await w.create(NETWORK, asking(name))).toBe('CREATE_COMPLETE');
  });
});
