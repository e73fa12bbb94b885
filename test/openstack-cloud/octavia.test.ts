import { expect, test } from 'vitest';
import { attr, cloudWorld, NETWORK, os, ref } from './cloud-world.ts';
import { LAB } from './lab.ts';

const lb = (type, properties) => os(`Octavia::${type}`, properties);
const BALANCER = { ...NETWORK, balancer: lb('LoadBalancer', { name: 'front', vip_subnet: ref('subnet') }) };
const listener = (more = {}) =>
  lb('Listener', { loadbalancer: ref('balancer'), protocol: 'HTTP', protocol_port: 80, ...more });
const pool = (more = {}) =>
  lb('Pool', { listener: ref('listener'), protocol: 'HTTP', lb_algorithm: 'ROUND_ROBIN', ...more });
const member = (last, more = {}) =>
  lb('PoolMember', { pool: ref('pool'), address: `10.7.0.${last}`, protocol_port: 8080, ...more });
const monitor = (more = {}) =>
  lb('HealthMonitor', { pool: ref('pool'), type: 'HTTP', delay: 5, timeout: 3, max_retries: 3, ...more });
const policy = (more) => lb('L7Policy', { listener: ref('listener'), position: 5, ...more });
const rule = (more) =>
  lb('L7Rule', { l7policy: ref('policy'), compare_type: 'EQUAL_TO', value: 'a', ...more });
const POOLED = { ...BALANCER, listener: listener(), pool: pool() };

test('the parts of a load balancer take turns, change in place, and are complete only once applied', async () => {
  const w = await cloudWorld();
  const first = {
    ...BALANCER,
    listener: listener({ connection_limit: 500, allowed_cidrs: ['192.0.2.0/24'] }),
    pool: pool({ session_persistence: { type: 'APP_COOKIE', cookie_name: 'id' } }),
    one: member(11, { tags: ['a'] }),
    two: member(12, { subnet: ref('subnet') }),
    monitor: monitor({ url_path: '/health' }),
    policy: policy({ action: 'REDIRECT_TO_URL', redirect_url: 'https://example.org/' }),
    rule: rule({ type: 'HEADER', key: 'x-tenant' }),
  };
  const shows = {
    address: attr('balancer', 'vip_address'),
    balancers: attr('listener', 'loadbalancers'),
    pools: attr('monitor', 'pools'),
  };
  expect(await w.create(first, { shows })).toBe('CREATE_COMPLETE');
  expect(await w.outputs()).toEqual({
    address: expect.stringMatching(/^10\.7\.0\./),
    balancers: [{ id: await w.id('balancer') }],
    pools: [{ id: await w.id('pool') }],
  });
  expect(await w.shown('balancer')).toMatchObject({
    name: 'front',
    description: '',
    provisioning_status: 'ACTIVE',
  });
  expect(await w.shown('one')).toMatchObject({ tags: ['a'], provisioning_status: 'ACTIVE' });
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
  const second = {
    ...POOLED,
    one: member(11, { weight: 5 }),
    monitor: monitor(),
    policy: policy({ action: 'REDIRECT_TO_POOL', redirect_pool: ref('pool') }),
    rule: rule({ type: 'PATH', value: '/docs' }),
  };
  const updated = ['listener', 'pool', 'one', 'monitor', 'policy', 'rule'].map((name) => [name, 'update']);
  expect(await w.plan(second)).toEqual({ ...Object.fromEntries(updated), two: 'delete' });
  expect(await w.update(second)).toBe('UPDATE_COMPLETE');
  expect(await w.shown('listener')).toMatchObject({ connection_limit: -1 });
  expect((await w.shown('listener')).allowed_cidrs ?? []).toEqual([]);
  expect(await w.shown('pool')).toMatchObject({
    session_persistence: null,
    members: [{ id: await w.id('one') }],
  });
  expect(await w.shown('one')).toMatchObject({ weight: 5, tags: [] });
  expect(await w.shown('monitor')).toMatchObject({ url_path: '/' });
  expect(await w.shown('policy')).toMatchObject({ redirect_url: null, redirect_pool_id: await w.id('pool') });
  expect(await w.shown('rule')).toMatchObject({ type: 'PATH', key: null, value: '/docs' });
  const path = `/lbaas/pools/${await w.id('pool')}/members/${await w.id('one')}`;
  await w.cloud.call('load-balancer', 'PUT', path, { body: { member: { weight: 9 } } });
  if (!LAB) await w.pass(5);
  await w.until(async () => (await w.cloud.call('load-balancer', 'GET', path)).member.weight === 9);
  expect(await w.act('check')).toMatch(/^CHECK_FAILED.*weight/);
  await w.finish();
});

test("Neutron's names for the types work, and a listener finds its load balancer through its pool", async () => {
  const w = await cloudWorld();
  const older = (type, properties) => os(`Neutron::LBaaS::${type}`, properties);
  const resources = {
    ...NETWORK,
    balancer: older('LoadBalancer', { name: 'front', vip_subnet: ref('subnet') }),
    pool: older('Pool', { loadbalancer: 'front', protocol: 'TCP', lb_algorithm: 'SOURCE_IP' }),
    listener: older('Listener', { default_pool: ref('pool'), protocol: 'TCP', protocol_port: 22 }),
  };
  expect(await w.create(resources)).toBe('CREATE_COMPLETE');
  expect((await w.shown('listener')).loadbalancers).toEqual([{ id: await w.id('balancer') }]);
  await w.finish();
});

test.skipIf(LAB)('a member that Octavia cannot apply fails, and can be deleted', async () => {
  const w = await cloudWorld();
  w.fake.breaksBalancer = (table, item) =>
    table === 'member' && item.provisioning_status === 'PENDING_CREATE';
  expect(await w.create({ ...POOLED, one: member(11) })).toMatch(
    /The pool member is in the status ERROR: Octavia could not apply it/,
  );
  await w.finish();
});

test.skipIf(LAB)('a load balancer in ERROR is not waited for as a busy one is', async () => {
  const w = await cloudWorld();
  expect(await w.create(POOLED)).toBe('CREATE_COMPLETE');
  w.fake.all('loadbalancer')[0].provisioning_status = 'ERROR';
  const start = w.clock.now();
  expect(await w.update({ ...POOLED, one: member(11) })).toMatch(
    /is in the status ERROR, so Octavia changes none of its parts.*--cascade/,
  );
  expect(w.clock.now() - start).toBeLessThan(60_000);
});

test.skipIf(LAB)('a replacement that Octavia would refuse as a duplicate asks for delete-first', async () => {
  const w = await cloudWorld();
  expect(await w.create({ ...POOLED, monitor: monitor() })).toBe('CREATE_COMPLETE');
  expect(await w.update({ ...POOLED, monitor: monitor({ type: 'TCP' }) })).toMatch(/delete-first/);
  expect(w.fake.all('healthmonitor')).toMatchObject([{ type: 'HTTP' }]);
});
