// Servers that boot from a volume, and Nova's floating IPs, on moto.
import { expect, test } from 'vitest';
import { instancesOf } from '../../scripts/openstack/account.js';
import {
  attr,
  bootsFrom,
  hot,
  network,
  os,
  outputs,
  ref,
  routed,
  server,
  tcp,
} from '../openstack/templates.ts';
import { useMoto } from './aws-types/harness.ts';
import { accountOn, INTERNET } from './openstack-account.ts';

const moto = useMoto();

function booted(disk: object = {}, more: object = {}, volume: object = {}, rest: object = {}) {
  const a = server({ ...bootsFrom(ref('root'), disk), user_data_format: 'RAW', user_data: 'one', ...more });
  return hot(
    { root: os('Cinder::Volume', { image: 'linux', size: 30, ...volume }, rest), a },
    outputs({ id: ref('a'), root: ref('root') }),
  );
}

async function rootOf({ ec2 }) {
  const [{ State, RootDeviceName, BlockDeviceMappings }] = await instancesOf(ec2);
  const { Ebs } = BlockDeviceMappings.find(({ DeviceName }) => DeviceName === RootDeviceName);
  return [State.Name, Ebs.VolumeId, Ebs.DeleteOnTermination];
}

const volumes = async ({ ec2 }) => (await ec2.describeVolumes({})).Volumes.map(({ VolumeId }) => VolumeId);
const called = (pattern: RegExp) => moto.calls.filter(({ action }) => pattern.test(action));

test('the volume is the root disk, has its own size, and is the only disk that runs the user data', async () => {
  const [aws, demo] = [await accountOn(moto), moto.host().stack()];
  const { id, root } = await demo.create(booted({ volume_size: 99 }), aws.given());
  expect(await rootOf(aws)).toEqual(['running', root, false]);
  const [image] = (await aws.ec2.describeImages({ ImageIds: [aws.ImageId] })).Images;
  expect((await aws.ec2.describeVolumes({})).Volumes).toMatchObject([
    { VolumeId: root, Size: 30, SnapshotId: image.BlockDeviceMappings[0].Ebs.SnapshotId },
  ]);
  expect(called(/^RunInstances$/)[0]!.body).not.toContain('UserData');
  expect(String(await aws.userData(id!))).toBe('one');
  expect(called(/^(?:Start|Stop)Instances|tachVolume$/).map(({ action }) => action)).toEqual([
    'StopInstances',
    'DetachVolume',
    'AttachVolume',
    'StartInstances',
  ]);

  const grown = booted({ volume_size: 99 }, { flavor: 'large', image: 'debian-12' }, { size: 40 });
  expect(await demo.apply(grown, aws.given())).toEqual({ id, root });
  expect((await aws.ec2.describeVolumes({})).Volumes).toMatchObject([{ VolumeId: root, Size: 40 }]);
  await demo.check();
  await demo.delete();
  expect(await aws.leftovers()).toEqual([]);
});

test.each([false, true])(
  'with delete_on_termination %j, that is whether the data goes with the server',
  async (goes) => {
    const [aws, demo] = [await accountOn(moto), moto.host().stack()];
    const text = booted({ delete_on_termination: goes }, {}, {}, { deletion_policy: 'Retain' });
    const { root } = await demo.create(text, aws.given());
    await demo.delete();
    expect(await aws.leftovers()).toEqual(goes ? [] : [root]);
  },
);

test('a replacement boots from the same volume, and a new image makes a new volume and server', async () => {
  const [aws, demo] = [await accountOn(moto), moto.host().stack()];
  const { environmentFiles, files } = aws.given({
    'first.yaml': 'resource_registry: {resources: {a: {replacement: delete-first}}}',
  });
  const given = { files, environmentFiles: [...environmentFiles, 'first.yaml'] };
  const disk = { delete_on_termination: false };
  const first = await demo.create(booted(disk), given);
  const second = await demo.apply(booted(disk, { user_data: 'two' }), given);
  expect(second).toEqual({ id: expect.not.stringMatching(first.id!), root: first.root });
  expect(await rootOf(aws)).toEqual(['running', first.root, false]);
  const third = await demo.apply(booted(disk, { user_data: 'two' }, { image: 'debian-12' }), given);
  expect(third.root).not.toBe(first.root);
  expect([await rootOf(aws), await volumes(aws)]).toEqual([['running', third.root, false], [third.root]]);
});

test('a restore boots a new server from the restored volume', async () => {
  const [aws, demo] = [await accountOn(moto), moto.host().stack()];
  const before = await demo.create(booted(), aws.given());
  await demo.restore(await demo.snapshot());
  const [root, other] = await volumes(aws);
  expect([root === before.root, other]).toEqual([false, undefined]);
  expect(await rootOf(aws)).toEqual(['running', root, false]);
});

test('a restore leaves a volume from outside the stack as it is, and says so', async () => {
  const [aws, host] = [await accountOn(moto), moto.host()];
  const owner = hot(
    { root: os('Cinder::Volume', { image: 'linux', size: 30 }) },
    outputs({ root: ref('root') }),
  );
  const [{ root }, demo] = [await host.stack('owner').create(owner, aws.given()), host.stack()];
  await demo.create(hot({ a: server(bootsFrom(root)) }), aws.given());
  await expect(demo.restore(await demo.snapshot())).rejects.toThrow('this stack cannot restore');
  expect(await rootOf(aws)).toEqual(['running', root, false]);
});

test('lost replies leave one instance and one volume, and the guest is started once', async () => {
  const [aws, demo] = [await accountOn(moto), moto.host().stack()];
  const due = new Set([
    'RunInstances',
    'StopInstances',
    'DetachVolume',
    'DeleteVolume',
    'AttachVolume',
    'StartInstances',
  ]);
  moto.loseReplies(({ action }) => due.delete(action));
  const { root } = await demo.create(booted(), aws.given());
  expect([due.size, await rootOf(aws), await volumes(aws)]).toEqual([0, ['running', root, false], [root]]);
  const actions = called(/^(?:Start|Stop)Instances/).map(({ action }) => action);
  expect(actions.slice(actions.indexOf('StartInstances'))).not.toContain('StopInstances');
});

test('a delete finds the stand-in that a failed create had detached', async () => {
  const [aws, demo] = [await accountOn(moto), moto.host().stack()];
  moto.loseReplies(() => called(/^DetachVolume$/).length > 0);
  await expect(demo.create(booted(), aws.given())).rejects.toThrow('resources.a');
  expect(await volumes(aws)).toHaveLength(2);
  moto.loseReplies(() => false);
  // Otherwise the delete would first carry the create to its end.
  await aws.ec2.terminateInstances({ InstanceIds: [(await instancesOf(aws.ec2))[0].InstanceId] });
  await demo.delete();
  expect([called(/^AttachVolume$/), await aws.leftovers()]).toEqual([[], []]);
});

test.each([
  [{}, undefined, /needs the tag calor:image/],
  [{}, 'ami-0123456789abcdef0', /that still exists/],
  [{ VolumeType: 'sc1', Size: 125 }, 'linux', /of the type sc1/],
  [{ AvailabilityZone: 'us-east-1b' }, 'linux', /is in us-east-1b/],
])('no instance is launched for the volume %j with the image %s', async (more, image, message) => {
  const [aws, demo] = [await accountOn(moto), moto.host().stack()];
  const { VolumeId } = await aws.ec2.createVolume({ AvailabilityZone: 'us-east-1a', Size: 9, ...more });
  const Tags = [{ Key: 'calor:image', Value: image === 'linux' ? aws.ImageId : image }];
  if (image) await aws.ec2.createTags({ Resources: [VolumeId], Tags });
  await expect(demo.create(hot({ a: server(bootsFrom(VolumeId)) }), aws.given())).rejects.toThrow(message);
  expect(called(/^RunInstances$/)).toEqual([]);
  await demo.delete();
  expect(await aws.leftovers()).toEqual([VolumeId]);
});

test("Nova's floating IP opens the server's first port while it is associated, and follows a replacement", async () => {
  const [aws, demo] = [await accountOn(moto), moto.host().stack()];
  const link = os('Nova::FloatingIPAssociation', { floating_ip: ref('ip'), server_id: ref('a') });
  const text = (script: string, more: object) =>
    hot(
      {
        ...network('own', '10.1.0.0/24'),
        ...routed('own'),
        ssh: os('Neutron::SecurityGroup', { rules: [tcp(22)] }),
        a: server({
          networks: [{ network: ref('own') }, { network: 'private' }],
          security_groups: [ref('ssh')],
          user_data: script,
        }),
        ip: os('Nova::FloatingIP', { pool: 'public' }),
        ...more,
      },
      outputs({ ip: attr('ip', 'ip'), port: attr('a', 'addresses', 'own', 0, 'port') }),
    );
  const state = async ({ ip, port }: Record<string, string>) => [
    (await aws.ec2.describeAddresses({ PublicIps: [ip] })).Addresses[0].NetworkInterfaceId === port,
    await aws.admits(port!, INTERNET, 22),
  ];
  const first = await demo.create(text('one', { link }), aws.given());
  expect(await state(first)).toEqual([true, true]);
  const second = await demo.apply(text('two', { link }), aws.given());
  expect(second).toEqual({ ip: first.ip, port: expect.not.stringMatching(first.port!) });
  expect(await state(second)).toEqual([true, true]);
  await demo.check();
  expect(await state(await demo.apply(text('two', {}), aws.given()))).toEqual([false, false]);
  await demo.delete();
  expect(await aws.leftovers()).toEqual([]);
});
