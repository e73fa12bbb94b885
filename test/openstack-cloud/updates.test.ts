// Updates that are undone or tried again, templates that say the same another way, and names that change outside.
import { expect, test } from 'vitest';
import { cloudWorld, NETWORK, os, port, ref, ROUTED, server } from './cloud-world.ts';
import { reply } from './fake/cloud.ts';
import { LAB } from './lab.ts';

const ROLLS_BACK = { disableRollback: false };
const broken = os('Heat::TestResource', { fail: true }, { depends_on: 'box' });
const floating = (more = {}) => os('Neutron::FloatingIP', { floating_network: 'public', ...more });
const portsOf = async (w, id) => (await w.all('port')).filter((one) => one.device_id === id);
const rename = (w, one, path, id, name) =>
  w.cloud.call('network', 'PUT', `${path}/${id}`, { body: { [one]: { name } } });

function refuseActions(w) {
  w.fake.interceptors.push((call) => call.endsWith('/action') && reply(403, { message: 'No room' }));
}

test('the rollback of a replacement leaves the old server its ports, their groups and its floating IPs', async () => {
  const w = await cloudWorld();
  const rest = { ...ROUTED, group: os('Neutron::SecurityGroup'), near: floating(), far: floating() };
  const box = (text) =>
    server({
      user_data: text,
      security_groups: [ref('group')],
      networks: [
        { network: ref('net'), fixed_ip: '10.7.0.10', floating_ip: ref('near') },
        { network: ref('net'), floating_ip: ref('far') },
      ],
    });
  const facts = async () => [
    (await portsOf(w, await w.id('box'))).map((one) => [one.id, one.fixed_ips, one.security_groups]),
    (await w.shown('near')).port_id,
    (await w.shown('far')).port_id,
  ];
  expect(await w.create({ ...rest, box: box('one') })).toBe('CREATE_COMPLETE');
  const before = await facts();
  expect(await w.update({ ...rest, box: box('two'), broken }, ROLLS_BACK)).toBe('ROLLBACK_COMPLETE');
  expect(await facts()).toEqual(before);
  await w.finish();
});

test('a MAC address passes to a replacement, and a port that is given back is as open as it was', async () => {
  const w = await cloudWorld();
  const settings = { mac_address: 'FA:16:3E:00:AA:01', port_security_enabled: false };
  const box = (text) =>
    server({ user_data: text, networks: [{ network: ref('net'), port_extra_properties: settings }] });
  expect(await w.create({ ...NETWORK, box: box('one') })).toBe('CREATE_COMPLETE');
  expect(await w.update({ ...NETWORK, box: box('two') })).toBe('UPDATE_COMPLETE');
  expect(await w.update({ ...NETWORK, box: box('three'), broken }, ROLLS_BACK)).toBe('ROLLBACK_COMPLETE');
  expect(await portsOf(w, await w.id('box'))).toMatchObject([{ port_security_enabled: false }]);
  await w.finish();
});

test.skipIf(LAB)('after two replacements that fail, the first server gets its address back', async () => {
  const w = await cloudWorld();
  const resources = (text) => ({
    ...NETWORK,
    box: server({ user_data: text, networks: [{ network: ref('net'), fixed_ip: '10.7.0.10' }] }),
  });
  expect(await w.create(resources('one'))).toBe('CREATE_COMPLETE');
  const first = await w.id('box');
  for (const text of ['two', 'three'])
    expect(await w.update({ ...resources(text), broken })).toMatch(/^UPDATE_FAILED/);
  expect(await w.update(resources('one'))).toBe('UPDATE_COMPLETE');
  expect(await w.all('server')).toMatchObject([{ id: first }]);
  expect(await portsOf(w, first)).toMatchObject([{ fixed_ips: [{ ip_address: '10.7.0.10' }] }]);
  await w.finish();
});

test.skipIf(LAB)('a server that was replaced and retained gets nothing back later', async () => {
  const w = await cloudWorld();
  const resources = (text, policy) => ({
    ...NETWORK,
    box: {
      ...server({ user_data: text, networks: [{ network: ref('net'), fixed_ip: '10.7.0.10' }] }),
      deletion_policy: policy,
    },
  });
  expect(await w.create(resources('one', 'Retain'))).toBe('CREATE_COMPLETE');
  const first = await w.id('box');
  expect(await w.update(resources('two', 'Retain'))).toBe('UPDATE_COMPLETE');
  expect(await w.update(resources('two', 'Delete'))).toBe('UPDATE_COMPLETE');
  expect(await w.update(resources('three', 'Delete'))).toBe('UPDATE_COMPLETE');
  expect(await w.update(NETWORK)).toBe('UPDATE_COMPLETE');
  expect(await w.all('server')).toMatchObject([{ id: first }]);
  expect((await portsOf(w, first)).flatMap((one) => one.fixed_ips)).toEqual([]);
});

test.skipIf(LAB).each([{ port: ref('given') }, { network: ref('net'), fixed_ip: '10.7.0.10' }])(
  'after a rollback that stops short, a check and an update give the old server %j back',
  async (nic) => {
    const w = await cloudWorld();
    const resources = (text) => ({
      ...ROUTED,
      given: port(),
      address: floating(),
      box: server({ user_data: text, networks: [nic] }),
      tie: os('Nova::FloatingIPAssociation', { floating_ip: ref('address'), server_id: ref('box') }),
    });
    expect(await w.create(resources('one'))).toBe('CREATE_COMPLETE');
    const old = await w.id('box');
    const [{ id, fixed_ips: addresses }] = await portsOf(w, old);
    await w.update({ ...resources('two'), broken: { ...broken, depends_on: 'tie' } }, ROLLS_BACK);
    await w.act('check');
    // It may find that the association has to be made again, which its plan could not show.
    await w.update(resources('one'), { disableRollback: true });
    expect(await w.update(resources('one'))).toBe('UPDATE_COMPLETE');
    expect(await portsOf(w, old)).toMatchObject([{ id, fixed_ips: addresses }]);
    expect((await w.shown('address')).port_id).toBe(id);
    await w.finish();
  },
);

test.skipIf(LAB).each([1, 2])(
  'after an interface could not be attached, an update to %i ends with that many',
  async (count) => {
    const w = await cloudWorld();
    const resources = (length) => ({
      ...NETWORK,
      box: server({ networks: Array.from({ length }, () => ({ network: ref('net') })) }),
    });
    expect(await w.create(resources(1))).toBe('CREATE_COMPLETE');
    w.fake.interceptors.push((call) => call.endsWith('/os-interface') && reply(403, { message: 'No room' }));
    expect(await w.update(resources(2))).toMatch(/^UPDATE_FAILED.*No room/);
    w.fake.interceptors.pop();
    expect(await w.update(resources(count))).toBe('UPDATE_COMPLETE');
    expect((await w.all('port')).map((one) => one.device_id)).toEqual(Array(count).fill(await w.id('box')));
    expect(await w.act('check')).toBe('CHECK_COMPLETE');
    await w.finish();
  },
);

test('a replacement that needs a data volume of the old server takes nothing from that', async () => {
  const w = await cloudWorld();
  const resources = (text) => ({
    ...NETWORK,
    given: port(),
    data: os('Cinder::Volume', { size: 1 }),
    box: server({
      user_data: text,
      networks: [{ port: ref('given') }],
      block_device_mapping_v2: [{ volume_id: ref('data'), boot_index: -1 }],
    }),
  });
  expect(await w.create(resources('one'))).toBe('CREATE_COMPLETE');
  const old = await w.id('box');
  expect(await w.update(resources('two'))).toMatch(/^UPDATE_FAILED.*delete-first/);
  expect(await portsOf(w, old)).toHaveLength(1);
  await w.finish();
});

test('a floating IP that a replacement does not ask for leaves the port', async () => {
  const w = await cloudWorld();
  const resources = (text, more) => ({
    ...ROUTED,
    given: port(),
    address: floating(),
    box: server({ user_data: text, networks: [{ port: ref('given'), ...more }] }),
  });
  expect(await w.create(resources('one', { floating_ip: ref('address') }))).toBe('CREATE_COMPLETE');
  expect(await w.update(resources('two', {}))).toBe('UPDATE_COMPLETE');
  expect((await w.shown('address')).port_id).toBeNull();
  await w.finish();
});

test.skipIf(LAB).each(['rolled back', 'tried again'])('an update that fails half-way is %s', async (way) => {
  const w = await cloudWorld();
  const pairs = [{ ip_address: '10.7.0.5' }];
  const first = { subnet: ref('subnet'), fixed_ip: '10.7.0.10' };
  const before = {
    ...NETWORK,
    box: server({ metadata: { a: '1' }, networks: [first] }),
    data: os('Cinder::Volume', { size: 1, metadata: { a: '1' } }),
  };
  const after = {
    ...NETWORK,
    box: server({
      flavor: 'm1.small',
      metadata: { a: '1', b: '2' },
      networks: [
        { ...first, port_extra_properties: { allowed_address_pairs: pairs } },
        { network: ref('net') },
      ],
    }),
    data: os('Cinder::Volume', { size: 2, metadata: { a: '1', b: '2' } }),
  };
  expect(await w.create(before)).toBe('CREATE_COMPLETE');
  refuseActions(w);
  const isUndone = way === 'rolled back';
  expect(await w.update(after, isUndone ? ROLLS_BACK : {})).toMatch(/^ROLLBACK_COMPLETE|^UPDATE_FAILED/);
  w.fake.interceptors.pop();
  expect(await (isUndone ? w.settle() : w.update(after))).toMatch(/_COMPLETE$/);
  const metadata = isUndone ? { a: '1' } : { a: '1', b: '2' };
  expect([(await w.shown('box')).metadata, (await w.shown('data')).metadata]).toEqual([metadata, metadata]);
  expect((await portsOf(w, await w.id('box'))).map((one) => one.allowed_address_pairs)).toEqual(
    isUndone ? [[]] : [pairs, []],
  );
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
  await w.finish();
});

test("an interface whose filter comes back on has the server's groups", async () => {
  const w = await cloudWorld();
  const resources = (more) => ({
    ...NETWORK,
    group: os('Neutron::SecurityGroup'),
    box: server({ security_groups: [ref('group')], networks: [{ subnet: ref('subnet'), ...more }] }),
  });
  expect(await w.create(resources({ port_extra_properties: { port_security_enabled: false } }))).toBe(
    'CREATE_COMPLETE',
  );
  expect(await w.update(resources({}))).toBe('UPDATE_COMPLETE');
  expect(await portsOf(w, await w.id('box'))).toMatchObject([
    { port_security_enabled: true, security_groups: [await w.id('group')] },
  ]);
  await w.finish();
});

test('a name that a resource keeps may be changed outside', async () => {
  const w = await cloudWorld();
  const shared = {
    ...NETWORK,
    net: os('Neutron::Net', { name: 'office' }),
    peers: os('Neutron::SecurityGroup', { name: 'peers' }),
  };
  expect(await w.create(shared, {}, 'shared')).toBe('CREATE_COMPLETE');
  const resources = (name, ...groups) => ({
    box: server({ name, networks: [{ network: 'office' }] }),
    group: os('Neutron::SecurityGroup', { rules: [{ remote_group_id: 'peers' }] }),
    loose: port({ network: 'office', security_groups: ['peers', ...groups] }),
  });
  expect(await w.create(resources('one'))).toBe('CREATE_COMPLETE');
  const idOf = async (name) => (await (await w.stack('shared')).resource(name)).physicalId;
  await rename(w, 'network', '/networks', await idOf('net'), 'annex');
  await rename(w, 'security_group', '/security-groups', await idOf('peers'), 'others');
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
  expect(await w.update(resources('two', 'default'))).toBe('UPDATE_COMPLETE');
  expect(await w.act('delete')).toBe('DELETE_COMPLETE');
  expect(await w.act('delete', 'shared')).toBe('DELETE_COMPLETE');
});

test.skipIf(LAB)('a template can follow a rebuild that was done outside', async () => {
  const w = await cloudWorld();
  expect(await w.create({ ...NETWORK, box: server() })).toBe('CREATE_COMPLETE');
  const [image] = w.fake.all('image', ({ name }) => name === 'debian-12');
  w.fake.all('server')[0].image = { id: image.id };
  expect(await w.act('check')).toMatch(/^CHECK_FAILED/);
  expect(await w.update({ ...NETWORK, box: server({ image: 'debian-12' }) })).toBe('UPDATE_COMPLETE');
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
});

test.skipIf(LAB)('a backup that is named another way is not restored again', async () => {
  const w = await cloudWorld();
  const { id } = w.fake.add('backup', { name: 'monday', size: 1, status: 'available' });
  const resources = (backup, name) => ({ data: os('Cinder::Volume', { name, backup_id: backup }) });
  expect(await w.create(resources('monday', 'one'))).toBe('CREATE_COMPLETE');
  expect(await w.update(resources(id, 'two'))).toBe('UPDATE_COMPLETE');
  expect(w.fake.calls.filter((call) => call.endsWith('/restore'))).toEqual([]);
});

test('an ID may be in upper case', async () => {
  const w = await cloudWorld();
  const [{ id }] = await w.cloud.list('network', '/networks', 'networks', { name: 'public' });
  expect(await w.create({ address: floating({ floating_network: id.toUpperCase() }) })).toBe(
    'CREATE_COMPLETE',
  );
  expect(await w.plan({ address: floating({ floating_network: id }) })).toEqual({});
  await w.finish();
});

test('an association takes another floating IP to the same port', async () => {
  const w = await cloudWorld();
  const resources = (which) => ({
    ...ROUTED,
    given: port(),
    one: floating(),
    two: floating(),
    tie: os('Neutron::FloatingIPAssociation', { floatingip_id: ref(which), port_id: ref('given') }),
  });
  expect(await w.create(resources('one'))).toBe('CREATE_COMPLETE');
  expect(await w.update(resources('two'))).toBe('UPDATE_COMPLETE');
  expect([(await w.shown('one')).port_id, (await w.shown('two')).port_id]).toEqual([
    null,
    await w.id('given'),
  ]);
  await w.finish();
});

test('a rule, a gateway and an association stay when they become properties', async () => {
  const w = await cloudWorld();
  const ssh = { protocol: 'tcp', port_range_min: 22, port_range_max: 22 };
  const rest = { ...ROUTED, given: port(), spare: port(), other: floating() };
  const box = (more = {}) => server({ networks: [{ port: ref('spare'), ...more }] });
  const tie = (address, to) =>
    os('Neutron::FloatingIPAssociation', { floatingip_id: ref(address), port_id: ref(to) });
  expect(
    await w.create({
      ...rest,
      router: os('Neutron::Router'),
      gateway: os('Neutron::RouterGateway', { router_id: ref('router'), network: 'public' }),
      group: os('Neutron::SecurityGroup'),
      rule: os('Neutron::SecurityGroupRule', { security_group: ref('group'), ...ssh }),
      address: floating(),
      box: box(),
      tie: tie('address', 'given'),
      knot: tie('other', 'spare'),
    }),
  ).toBe('CREATE_COMPLETE');
  const after = (rules) => ({
    ...rest,
    group: os('Neutron::SecurityGroup', { rules }),
    address: floating({ port_id: ref('given') }),
    box: box({ floating_ip: ref('other') }),
  });
  expect(await w.update(after([ssh]))).toBe('UPDATE_COMPLETE');
  expect((await w.shown('other')).port_id).toBe(await w.id('spare'));
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
  expect(await w.update(after([]))).toBe('UPDATE_COMPLETE');
  expect((await w.shown('group')).security_group_rules).toHaveLength(2);
  await w.finish();
});

test('a plan refuses a second rule or floating IP where Neutron takes only one', async () => {
  const w = await cloudWorld();
  const resources = (description, name) => ({
    ...ROUTED,
    given: port(),
    group: os('Neutron::SecurityGroup'),
    rule: os('Neutron::SecurityGroupRule', { security_group: ref('group'), description }),
    [name]: floating({ port_id: ref('given') }),
  });
  expect(await w.create(resources('one', 'old'))).toBe('CREATE_COMPLETE');
  expect(await w.plan(resources('two', 'new'))).toMatchObject({ rule: 'refuse', new: 'refuse' });
  await w.finish();
});
