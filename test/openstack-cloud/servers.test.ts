import { fromJs } from 'calor-engine';
import { expect, test } from 'vitest';
import { attr, cloudWorld, NETWORK, os, port, ref, ROUTED, server } from './cloud-world.ts';
import { LAB } from './lab.ts';

const portsOf = async (w, id) => (await w.all('port')).filter((one) => one.device_id === id);
const addressesOf = async (w, id) => (await portsOf(w, id)).map((one) => one.fixed_ips[0].ip_address).sort();
const imageId = async (w, name) => (await w.cloud.list('image', '/images', 'images', { name }))[0].id;

async function userDataOf(w, name) {
  const { server: found } = await (w.admin ?? w.cloud).call('compute', 'GET', `/servers/${await w.id(name)}`);
  return Buffer.from(found['OS-EXT-SRV-ATTR:user_data'] ?? '', 'base64').toString();
}

test('a server is renamed, resized and rebuilt in place, and what reads its address is left alone', async () => {
  const w = await cloudWorld();
  const rest = {
    ...NETWORK,
    net: os('Neutron::Net', { name: 'office' }),
    key: os('Nova::KeyPair', { name: 'deploy', save_private_key: true }),
    group: os('Nova::ServerGroup', { name: 'spread', policies: ['soft-anti-affinity'] }),
    reader: server({ user_data_format: 'RAW', user_data: attr('box', 'first_address') }),
  };
  const box = (more) => server({ key_name: 'deploy', scheduler_hints: { group: ref('group') }, ...more });
  const shows = {
    key: attr('key', 'private_key'),
    address: attr('box', 'networks', 'office', 0),
    port: attr('box', 'addresses', 'office', 0, 'port'),
  };
  expect(
    await w.create(
      { ...rest, box: box({ name: 'app', metadata: { role: 'app', old: 1 }, tags: ['blue'] }) },
      { shows },
    ),
  ).toBe('CREATE_COMPLETE');
  const [id, { key, address, port: own }] = [await w.id('box'), await w.outputs()];
  expect(key).toMatch(/^-----BEGIN RSA PRIVATE KEY/);
  expect(await portsOf(w, id)).toMatchObject([{ id: own, fixed_ips: [{ ip_address: address }] }]);
  expect(await userDataOf(w, 'reader')).toBe(address);
  const changed = {
    ...rest,
    box: box({ name: 'big', flavor: 'm1.small', image: 'debian-12', metadata: { role: { a: 4 } } }),
  };
  const { resources } = await (await w.stack()).plan(w.requestOf(changed));
  expect(resources.filter(({ change }) => change !== 'none')).toMatchObject([
    { name: 'box', change: 'update', destroys: ['its root disk'] },
  ]);
  expect(await w.update(changed)).toBe('UPDATE_COMPLETE');
  const shown = await w.shown('box');
  expect(shown).toMatchObject({
    id,
    name: 'big',
    status: 'ACTIVE',
    tags: [],
    flavor: { original_name: 'm1.small' },
    image: { id: await imageId(w, 'debian-12') },
  });
  expect(shown.metadata).toEqual({ role: '{"a": 4}' });
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
  await w.finish();
});

test('interfaces come and go, with the ports that were made for them and a floating IP', async () => {
  const w = await cloudWorld();
  const rest = {
    ...ROUTED,
    given: port({ fixed_ips: [{ ip_address: '10.7.0.30' }] }),
    address: os('Neutron::FloatingIP', { floating_network: 'public' }),
  };
  const [first, second] = [
    { network: ref('net'), fixed_ip: '10.7.0.10' },
    { subnet: ref('subnet'), fixed_ip: '10.7.0.20', floating_ip: ref('address') },
  ];
  expect(await w.create({ ...rest, box: server({ networks: [first, second] }) })).toBe('CREATE_COMPLETE');
  const id = await w.id('box');
  expect((await w.shown('address')).fixed_ip_address).toBe('10.7.0.20');
  const shows = { first: attr('box', 'first_address') };
  const third = { network: ref('net'), fixed_ip: '10.7.0.20' };
  expect(
    await w.update({ ...rest, box: server({ networks: [{ port: ref('given') }, third] }) }, { shows }),
  ).toBe('UPDATE_COMPLETE');
  expect(await addressesOf(w, id)).toEqual(['10.7.0.20', '10.7.0.30']);
  expect(await w.outputs()).toEqual({ first: '10.7.0.30' });
  expect((await w.shown('address')).port_id).toBeNull();
  await w.finish();
});

test('a replacement takes the port and the address of the old server, and a rollback gives them back', async () => {
  const w = await cloudWorld();
  const rest = { ...NETWORK, given: port({ fixed_ips: [{ ip_address: '10.7.0.30' }] }) };
  const box = (text) =>
    server({
      user_data: text,
      networks: [{ port: ref('given') }, { network: ref('net'), fixed_ip: '10.7.0.10' }],
    });
  expect(await w.create({ ...rest, box: box('one') })).toBe('CREATE_COMPLETE');
  const old = await w.id('box');
  const broken = os('Heat::TestResource', { fail: true }, { depends_on: 'box' });
  expect(await w.update({ ...rest, box: box('two'), broken }, { disableRollback: false })).toBe(
    'ROLLBACK_COMPLETE',
  );
  expect((await w.all('server')).map(({ id }) => id)).toEqual([old]);
  expect(await addressesOf(w, old)).toEqual(['10.7.0.10', '10.7.0.30']);
  expect(await w.update({ ...rest, box: box('two') })).toBe('UPDATE_COMPLETE');
  expect(await w.id('box')).not.toBe(old);
  expect(await addressesOf(w, await w.id('box'))).toEqual(['10.7.0.10', '10.7.0.30']);
  await w.finish();
});

test('user data is given as it is, from a config, or in a MIME message, and a secret in it hides no address', async () => {
  const w = await cloudWorld();
  const top = { parameters: { password: { type: 'string', hidden: true, default: 'hunter2' } } };
  const resources = (policy, text) => ({
    ...NETWORK,
    config: os('Heat::CloudConfig', { cloud_config: { packages: ['nginx'] } }),
    raw: server({ user_data_format: 'RAW', user_data: text, user_data_update_policy: policy }),
    configured: server({ user_data_format: 'RAW', user_data: ref('config') }),
    usual: server({ user_data: 'echo hello', admin_user: 'ops' }),
  });
  const shows = { address: attr('raw', 'first_address') };
  expect(await w.create(resources('REBUILD', { get_param: 'password' }), { top, shows })).toBe(
    'CREATE_COMPLETE',
  );
  expect(await userDataOf(w, 'raw')).toBe('hunter2');
  expect(await userDataOf(w, 'configured')).toMatch(/^#cloud-config\npackages:\n *- nginx/);
  expect(await userDataOf(w, 'usual')).toMatch(/multipart\/mixed[^]*#!\/bin\/sh\necho hello[^]*name: ops/);
  expect((await (await w.stack()).outputs(undefined, { reveal: false }))[0].value).toMatch(/^10\.7\.0\./);
  const id = await w.id('raw');
  expect(await w.update(resources('REBUILD', 'second'), { top })).toBe('UPDATE_COMPLETE');
  expect(await w.update(resources('IGNORE', 'third'), { top })).toBe('UPDATE_COMPLETE');
  expect([await w.id('raw'), await userDataOf(w, 'raw')]).toEqual([id, 'second']);
  await w.finish();
});

test('a server boots from a volume, and an attached volume grows and passes to another server', async () => {
  const w = await cloudWorld();
  const resources = (size, holder) => ({
    ...NETWORK,
    root: os('Cinder::Volume', { size: 1, image: 'cirros' }),
    box: server({ image: null, block_device_mapping: [{ device_name: 'vda', volume_id: ref('root') }] }),
    other: server({
      image: null,
      block_device_mapping_v2: [{ image_id: 'cirros', volume_size: 1, delete_on_termination: true }],
    }),
    data: os('Cinder::Volume', { name: 'data', size, metadata: { copies: 2 } }),
    attachment: os('Cinder::VolumeAttachment', { instance_uuid: ref(holder), volume_id: ref('data') }),
  });
  const shows = { size: attr('data', 'size'), bootable: attr('root', 'bootable') };
  expect(await w.create(resources(1, 'box'), { shows })).toBe('CREATE_COMPLETE');
  expect(await w.shown('data')).toMatchObject({
    description: null,
    status: 'in-use',
    metadata: { copies: '2' },
  });
  expect(await w.update(resources(2, 'other'), { shows })).toBe('UPDATE_COMPLETE');
  expect(await w.outputs()).toEqual({ size: '2', bootable: 'true' });
  expect((await w.shown('data')).attachments).toMatchObject([{ server_id: await w.id('other') }]);
  expect(await w.plan(resources(1, 'other'))).toMatchObject({ data: 'refuse' });
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
  await w.finish();
});

test('a stack is suspended and resumed, and abandoned and adopted', async () => {
  const w = await cloudWorld();
  const resources = {
    ...ROUTED,
    key: os('Nova::KeyPair', { name: 'deploy', save_private_key: true }),
    box: server({ networks: [{ subnet: ref('subnet') }] }),
    data: os('Cinder::Volume', { size: 1 }),
    attachment: os('Cinder::VolumeAttachment', { instance_uuid: ref('box'), volume_id: ref('data') }),
  };
  const shows = { key: attr('key', 'private_key'), address: attr('box', 'first_address') };
  expect(await w.create(resources, { shows })).toBe('CREATE_COMPLETE');
  expect(await w.act('suspend')).toBe('SUSPEND_COMPLETE');
  expect((await w.shown('box')).status).toBe('SUSPENDED');
  expect(await w.act('resume')).toBe('RESUME_COMPLETE');
  const before = await w.outputs();
  const archive = await (await w.stack()).abandon();
  await w.settle();
  expect(await w.create(resources, { shows, adopt: fromJs(archive) })).toBe('ADOPT_COMPLETE');
  expect(await w.outputs()).toEqual(before);
  expect(await w.plan(resources, { shows })).toEqual({});
  await w.finish();
});

async function snapshotAndRestore(w, resources) {
  expect(await w.create(resources)).toBe('CREATE_COMPLETE');
  const { id } = await (await w.stack()).snapshot();
  expect(await w.settle()).toBe('SNAPSHOT_COMPLETE');
  await (await w.stack()).restore(id);
  expect(await w.settle()).toBe('RESTORE_COMPLETE');
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
}

test('where there are no backups, a snapshot clones a volume', async () => {
  const w = await cloudWorld();
  if (w.fake) w.fake.hasBackups = false;
  await snapshotAndRestore(w, { data: os('Cinder::Volume', { size: 1 }) });
  const { source_volid: clone } = await w.shown('data');
  expect(await w.act('delete')).toBe('DELETE_COMPLETE');
  expect((await w.all('volume')).map(({ id }) => id)).toEqual([clone]);
});

// The lab's hypervisor uploads no image.
test.skipIf(LAB)('a snapshot makes an image of a server, and fails if that stays empty', async () => {
  const w = await cloudWorld();
  await snapshotAndRestore(w, { ...NETWORK, box: server() });
  expect((await w.shown('box')).image.id).not.toBe(await imageId(w, 'cirros'));
  const images = w.fake.all('image').length;
  w.fake.interceptors.push((call, proceed) => {
    if (!call.startsWith('GET /image/v2/images/')) return undefined;
    const answer = proceed();
    return { ...answer, body: { ...answer.body, status: 'queued' } };
  });
  await (await w.stack()).snapshot();
  expect(await w.settle()).toMatch(/^SNAPSHOT_FAILED.*no data in its image/);
  expect(w.fake.all('image')).toHaveLength(images);
});

test.skipIf(LAB)('where there are backups, a snapshot of a volume is one', async () => {
  const w = await cloudWorld();
  await snapshotAndRestore(w, { data: os('Cinder::Volume', { size: 1 }) });
  expect((await w.shown('data')).backup_id).toBe(w.fake.all('backup')[0].id);
  await w.finish();
});

test('a key pair whose name is taken fails, and the one that has the name stays', async () => {
  const w = await cloudWorld();
  const key = os('Nova::KeyPair', { name: 'deploy' });
  expect(await w.create({ key })).toBe('CREATE_COMPLETE');
  expect(await w.create({ key }, {}, 'second')).toMatch(
    /^CREATE_FAILED.*has a key pair called "deploy" already/,
  );
  expect(await w.act('delete', 'second')).toBe('DELETE_COMPLETE');
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
  await w.finish();
});

test('the port that was made for a server goes although Nova never took the server', async () => {
  const w = await cloudWorld();
  const box = server({ networks: [{ subnet: ref('subnet') }], key_name: attr('late', 'value') });
  expect(await w.create({ ...NETWORK, late: os('Heat::RandomString'), box })).toMatch(
    /^CREATE_FAILED.*Nova answered 400.*key_name/,
  );
  await w.finish();
});

test.skipIf(LAB)("a server in ERROR fails with Nova's own words", async () => {
  const w = await cloudWorld();
  w.fake.buildFault = 'No valid host was found.';
  expect(await w.create({ ...NETWORK, box: server() })).toMatch(
    /^CREATE_FAILED.*ERROR: No valid host was found\. \(code 500\)/,
  );
  expect(await w.update({ ...NETWORK, box: server() })).toBe('UPDATE_COMPLETE');
  expect(await w.all('server')).toMatchObject([{ status: 'ACTIVE' }]);
  await w.finish();
});
