// What the cloud is asked before anything is made, and what needs no cloud.
import { summarize, validate } from 'calor-engine';
import { expect, test } from 'vitest';
import { hot, outputs, world } from '../engine/world.ts';
import { attr, cloudWorld, NETWORK, os, port, ref, ROUTED, server } from './cloud-world.ts';
import { LAB } from './lab.ts';

const refusal = (work) =>
  work.then(
    () => 'accepted',
    (error) => error.diagnostics?.map(summarize).join('\n') ?? error.message,
  );
const constrained = (name, more = {}) => ({
  top: { parameters: { given: { type: 'string', constraints: [{ custom_constraint: name }], ...more } } },
});

test('every wrong name is refused at its line, and nothing is made', async () => {
  const w = await cloudWorld();
  const text = await refusal(
    w.create({
      ...NETWORK,
      box: server({ image: 'cirrus', flavor: 'm9', networks: [{ network: 'nowhere' }] }),
    }),
  );
  expect(text.split('\n')).toEqual([
    expect.stringMatching(
      /^top.yaml:\d+:\d+: Property "image" of resource "box" is wrong: "cirrus" is not the name or the ID of any image/,
    ),
    expect.stringMatching(/"flavor" .* "m9" is not the name or the ID of any flavor/),
    expect.stringMatching(/"networks.0.network" .* "nowhere" is not the name or the ID of any network/),
  ]);
  expect(await w.all('network')).toEqual([]);
});

test('a name that two things have is refused, and so is one that the stack would give to a second', async () => {
  const w = await cloudWorld();
  const net = (name) => os('Neutron::Net', { name });
  expect(await w.create({ a: net('twin'), b: net('twin'), c: net('single'), d: net('d'), e: net('e') })).toBe(
    'CREATE_COMPLETE',
  );
  expect(await refusal(w.create({ port: port({ network: 'twin' }) }, {}, 'second'))).toMatch(
    /"twin" is the name of 2 networks \(.*\)\. Give the ID/,
  );
  expect(
    await refusal(w.create({ net: net('single'), port: port({ network: 'single' }) }, {}, 'second')),
  ).toMatch(/and of one that this stack makes/);
  await w.finish();
});

test('a name may be of something that another nested stack is about to make', async () => {
  const w = await cloudWorld();
  const files = {
    'net.yaml': hot({
      pause: os('Heat::TestResource', { action_wait_secs: { create: 2 } }),
      net: os('Neutron::Net', { name: 'late' }, { depends_on: 'pause' }),
    }),
  };
  expect(await w.create({ inner: { type: 'net.yaml' }, port: port({ network: 'late' }) }, { files })).toBe(
    'CREATE_COMPLETE',
  );
  await w.finish();
});

test("a parameter's constraint is asked of the cloud, and a hidden value is not shown", async () => {
  const w = await cloudWorld();
  const tryWith = (constraint, given, more?) =>
    refusal(
      w.project.plan('demo', w.requestOf({}, { ...constrained(constraint, more), parameters: { given } })),
    );
  for (const [constraint, given] of Object.entries({
    'nova.flavor': '1',
    'glance.image': 'cirros',
    'neutron.network': 'public',
    'nova.keypair': '',
  }))
    expect(await tryWith(constraint, given)).toBe('accepted');
  expect(await tryWith('nova.keypair', 'nobody')).toMatch(
    /Parameter "given": "nobody" is not the name or the ID of any key pair/,
  );
  expect(await tryWith('glance.image', 'hunter2', { hidden: true })).toMatch(
    /Parameter "given": its value is not the name/,
  );
});

test.skipIf(LAB)(
  'an image that has gone, or passed its name on, does not disturb the server that runs it',
  async () => {
    const w = await cloudWorld();
    const given = { ...constrained('glance.image'), parameters: { given: 'cirros' } };
    const resources = (name) => ({ ...NETWORK, box: server({ name, image: { get_param: 'given' } }) });
    expect(await w.create(resources('one'), given)).toBe('CREATE_COMPLETE');
    const [image] = w.fake.all('image', ({ name }) => name === 'cirros');
    w.fake.table('image').delete(image.id);
    await w.pass(60);
    expect(await w.update(resources('two'), given)).toBe('UPDATE_COMPLETE');
    w.fake.add('image', { name: 'cirros' });
    expect(await w.act('check')).toBe('CHECK_COMPLETE');
    expect((await w.shown('box')).image.id).toBe(image.id);
  },
);

test('the plan warns of a quota that it would pass', async () => {
  const w = await cloudWorld();
  const quotas = await w.cloud.call('compute', 'GET', '/limits');
  const limit = quotas.limits.absolute.maxTotalInstances;
  if (limit < 0)
    await w.admin.call('compute', 'PUT', `/os-quota-sets/${w.connection.account}`, {
      body: { quota_set: { instances: 10 } },
    });
  const most = limit < 0 ? 10 : limit;
  const risks = async (count) =>
    (
      await w.project.plan(
        'demo',
        w.requestOf({ ...NETWORK, all: os('Heat::ResourceGroup', { count, resource_def: server() }) }),
      )
    ).risks.filter((risk) => risk.includes('instances'));
  expect(await risks(most)).toEqual([]);
  expect(await risks(most + 1)).toEqual([
    `Nova's quota "instances" would be passed: the plan needs ${most + 1} more, and 0 of ${most} are in use`,
  ]);
});

test.skipIf(LAB)('a type whose service the cloud lacks is refused', async () => {
  const w = await cloudWorld();
  w.fake.catalog.delete('volumev3');
  await w.pass(7200);
  expect(await refusal(w.create({ data: os('Cinder::Volume', { size: 1 }) }))).toMatch(
    /"data": OS::Cinder::Volume needs Cinder, which the cloud does not have in RegionOne/,
  );
});

test('OS::project_id is the ID of the project in the cloud', async () => {
  const w = await cloudWorld();
  expect(await w.create({}, { shows: { project: { get_param: 'OS::project_id' } } })).toBe('CREATE_COMPLETE');
  expect(await w.outputs()).toEqual({ project: w.connection.account });
});

test.each([
  [os('Neutron::Subnet', { network: 'a' }), 'It needs cidr or subnetpool'],
  [
    os('Neutron::Subnet', { network: 'a', network_id: 'b', cidr: '10.0.0.0/8' }),
    'is another name for "network"',
  ],
  [os('Neutron::Subnet', { cidr: '10.0.0.0/8' }), '"network" of resource "it" is required'],
  [os('Neutron::Subnet', { network: 'a', cidr: '10.0.0/8' }), 'is not a network in CIDR notation'],
  [
    os('Neutron::RouterInterface', { router: 'r', subnet: 'a', port: 'b' }),
    'It cannot have both subnet and port',
  ],
  [os('Nova::Server', { flavor: 'f' }), 'It needs an image, or a volume to boot from'],
  [server({ networks: [{ port: 'p' }], security_groups: ['web'] }), 'those of the server would not apply'],
  [server({ networks: [{ fixed_ip: '10.0.0.1' }] }), 'needs network, subnet or port'],
  [os('Cinder::Volume', { image: 'i' }), 'It needs a size'],
])('validation needs no cloud to find the mistake in %j', (it, message) => {
  expect(validate({ template: { file: 'top.yaml', text: hot({ it }) } }).map(summarize)).toEqual([
    expect.stringContaining(message),
  ]);
});

test('with no cloud a stack can be simulated, and is otherwise refused with the ways to get one', async () => {
  const w = world();
  const resources = {
    ...ROUTED,
    port: port(),
    address: os('Neutron::FloatingIP', { floating_network: 'public', port_id: ref('port') }),
    box: server({ networks: [{ network: 'private' }] }),
  };
  const shows = {
    fixed: attr('port', 'fixed_ips', 0, 'ip_address'),
    floating: attr('address', 'floating_ip_address'),
    own: attr('box', 'networks', 'private', 0),
    gateway: attr('subnet', 'gateway_ip'),
  };
  expect(await w.create(hot(resources, outputs(shows)), { simulate: true })).toBe('CREATE_COMPLETE');
  const address = expect.stringMatching(/^\d+(?:\.\d+){3}$/);
  expect(await w.outputs()).toEqual({ fixed: address, floating: address, own: address, gateway: '10.7.0.1' });
  const error = await w.create(hot(NETWORK), {}, 'real').catch((thrown) => thrown);
  expect(error.diagnostics[0].hint).toMatch(/--cloud openstack.*--simulate.*-e openstack-on-aws/);
});
