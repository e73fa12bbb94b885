// What updates and deletes do to the disks of servers and the objects of containers, on moto.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { instancesOf } from '../../scripts/openstack/account.js';
import { attr, hot, network, os, outputs, ref, server, withTable } from '../openstack/templates.ts';
import { clientConfig } from '../resources/aws/stacks.ts';
import { useMoto } from './aws-types/harness.ts';
import { accountOn } from './openstack-account.ts';
import { Software } from '../../lambdas/heat/routes/software-records.ts';

const moto = useMoto();
const FACTS = outputs({ id: ref('a'), address: attr('a', 'first_address') });

/** moto cannot replace a root volume, so this answers those two calls, and passes on the rest. */
async function withRootTasks(aws, outcome = 'succeeded') {
  const { hostname, port } = await aws.ec2.config.endpoint();
  const tasks = new Map<string, Record<string, string>>();
  let polls = 0;
  const answer = async (request) => {
    const body = Buffer.concat(await request.toArray()).toString();
    const { Action, ...fields } = Object.fromEntries(new URLSearchParams(body));
    const reply = (xml: string) => new Response(`<${Action}Response>${xml}</${Action}Response>`);
    if (Action === 'CreateReplaceRootVolumeTask') {
      tasks.set(fields.ClientToken!, { ...fields, state: (await instancesOf(aws.ec2))[0].State.Name });
      return reply(
        '<replaceRootVolumeTask><replaceRootVolumeTaskId>replacevol-1</replaceRootVolumeTaskId></replaceRootVolumeTask>',
      );
    }
    if (Action === 'DescribeReplaceRootVolumeTasks')
      return reply(
        `<replaceRootVolumeTaskSet><item><taskState>${polls++ % 2 ? outcome : 'in-progress'}</taskState></item></replaceRootVolumeTaskSet>`,
      );
    const { authorization, 'content-type': type } = request.headers;
    return fetch(`http://${hostname}:${port}`, {
      method: 'POST',
      body,
      headers: { authorization, 'content-type': type },
    });
  };
  const proxy = createServer((request, response) => {
    void answer(request).then(async (reply) => response.writeHead(reply.status).end(await reply.text()));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());
  const endpoint = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const demo = moto.host({ cloud: (_project, region) => clientConfig(endpoint, region) }).stack();
  const other = (await aws.ec2.describeImages({ Owners: ['amazon'] })).Images[1].ImageId;
  const given = withTable({ ...aws.table, aws_images: { ...aws.table.aws_images, other } });
  return { demo, given, other, tasks: () => [...tasks.values()] };
}

test('a new image or user data rebuilds the server, which keeps its ID, address and other disks', async () => {
  const aws = await accountOn(moto);
  const { demo, given, other, tasks } = await withRootTasks(aws);
  const disk = { device_name: 'vdb', volume_size: 1, delete_on_termination: true };
  const text = (image: string, script: string) =>
    hot(
      {
        a: server({
          image,
          block_device_mapping_v2: [disk],
          user_data_format: 'RAW',
          user_data: script,
          user_data_update_policy: 'REBUILD',
        }),
      },
      FACTS,
    );
  const before = await demo.create(text('linux', 'one'), given);
  const volumes = async () => (await aws.ec2.describeVolumes({})).Volumes.map(({ VolumeId }) => VolumeId);
  const disks = await volumes();
  await demo.update(text('debian-12', 'one'), given);
  expect(tasks()).toEqual([]);
  expect(await demo.update(text('debian-12', 'two'), given)).toEqual(before);
  expect(String(await aws.userData(before.id!))).toBe('two');
  expect(await demo.update(text('other', 'two'), given)).toEqual(before);
  expect(tasks()).toMatchObject([
    { InstanceId: before.id, ImageId: aws.ImageId, state: 'running' },
    { InstanceId: before.id, ImageId: other, state: 'running' },
  ]);
  expect(await volumes()).toEqual(disks);
});

test('a rebuild that EC2 cannot do fails the update, and leaves the server', async () => {
  const aws = await accountOn(moto);
  const { demo, given } = await withRootTasks(aws, 'failed');
  const before = await demo.create(hot({ a: server() }, FACTS), given);
  await expect(demo.update(hot({ a: server({ image: 'other' }) }, FACTS), given)).rejects.toThrow(
    'could not replace its root volume',
  );
  expect(await demo.update(hot({ a: server() }, FACTS), given)).toEqual(before);
});

test('a snapshot saves the root disk, a restore brings it back, and the policy Snapshot saves it last', async () => {
  const aws = await accountOn(moto);
  const { demo, given, tasks } = await withRootTasks(aws);
  const { id } = await demo.create(hot({ a: server({}, { deletion_policy: 'Snapshot' }) }, FACTS), given);
  const images = async () =>
    (await aws.ec2.describeImages({ Owners: ['self'] })).Images.map(({ ImageId }) => ImageId);
  const snapshot = await (await demo.current()).snapshot();
  await demo.settle();
  const [ImageId] = await images();
  await (await demo.current()).restore(snapshot.id);
  await demo.settle();
  expect(tasks()).toMatchObject([{ InstanceId: id, ImageId }]);
  await demo.delete();
  expect(await images()).toHaveLength(2);
});

test('networks after the first and floating IPs come and go, and the server stays', async () => {
  const [aws, demo] = [await accountOn(moto), moto.host().stack()];
  const rest = {
    ...network('left', '10.1.0.0/24'),
    ...network('right', '10.2.0.0/24'),
    port: os('Neutron::Port', { network: ref('left'), fixed_ips: [{ ip_address: '10.1.0.50' }] }),
    one: os('Neutron::FloatingIP', { floating_network: 'public' }),
    two: os('Neutron::FloatingIP', { floating_network: 'public' }),
  };
  const text = (ip: string, ...more: object[]) =>
    hot(
      { ...rest, a: server({ networks: [{ network: 'private', floating_ip: ref(ip) }, ...more] }) },
      outputs({ id: ref('a'), one: ref('one'), two: ref('two') }),
    );
  const [left, right, port] = [{ network: ref('left') }, { network: ref('right') }, { port: ref('port') }];
  const interfaces = async () =>
    Object.fromEntries(
      (await instancesOf(aws.ec2))[0].NetworkInterfaces.map((one) => [
        one.PrivateIpAddress,
        one.NetworkInterfaceId,
      ]),
    );
  const associated = async () =>
    (await aws.ec2.describeAddresses({})).Addresses.filter((one) => one.NetworkInterfaceId).map(
      (one) => one.AllocationId,
    );
  const ids = await demo.create(text('one', left, right), aws.given());
  const { '10.1.0.4': dropped, ...kept } = await interfaces();
  expect(await associated()).toEqual([ids.one]);

  expect(await demo.update(text('two', right, port), aws.given())).toEqual(ids);
  expect(await interfaces()).toEqual({ ...kept, '10.1.0.50': expect.any(String) });
  expect(await aws.leftovers()).not.toContain(dropped);
  expect(await associated()).toEqual([ids.two]);
  await demo.update(text('two', right), aws.given());
  expect(await interfaces()).toEqual(kept);
  await demo.check();
  await demo.delete();
  expect(await aws.leftovers()).toEqual([]);
});

test("a larger flavor grows the root disk, and a replacement takes over its predecessor's volume", async () => {
  const [aws, demo] = [await accountOn(moto), moto.host().stack()];
  const given = withTable({
    ...aws.table,
    aws_flavors: { small: { type: 't3.small', disk: 20 }, large: { type: 't3.large', disk: 80 } },
  });
  const text = (more: object) =>
    hot(
      {
        a: server(more),
        data: os('Cinder::Volume', { size: 1 }),
        joint: os('Cinder::VolumeAttachment', { instance_uuid: ref('a'), volume_id: ref('data') }),
      },
      outputs({ id: ref('a'), data: ref('data') }),
    );
  const disks = async () =>
    (await aws.ec2.describeVolumes({})).Volumes.map(
      ({ Size, Attachments }) => `${Size} ${Attachments[0]?.InstanceId}`,
    ).sort();
  const { id, data } = await demo.create(text({}), given);
  await demo.update(text({ flavor: 'large' }), given);
  expect(await disks()).toEqual([`1 ${id}`, `80 ${id}`]);
  const next = await demo.update(text({ user_data: 'new' }), given);
  expect(next).toEqual({ id: expect.not.stringMatching(id!), data });
  expect(await disks()).toEqual([`1 ${next.id}`, `20 ${next.id}`]);
});

test('delete_on_termination decides whether a volume that is given goes with the server', async () => {
  const [aws, demo] = [await accountOn(moto), moto.host().stack()];
  const make = async () => (await aws.ec2.createVolume({ AvailabilityZone: 'us-east-1a', Size: 1 })).VolumeId;
  const [doomed, kept] = [await make(), await make()];
  const disks = [{ volume_id: doomed, delete_on_termination: true }, { volume_id: kept }];
  await demo.create(hot({ a: server({ block_device_mapping_v2: disks }) }), aws.given());
  await demo.delete();
  expect(await aws.leftovers()).toEqual([kept]);
});

test('a server that was terminated behind its back is made again', async () => {
  const [aws, demo, text] = [await accountOn(moto), moto.host().stack(), hot({ a: server() }, FACTS)];
  const { id } = await demo.create(text, aws.given());
  await aws.ec2.terminateInstances({ InstanceIds: [id] });
  await expect(demo.check()).rejects.toThrow('is terminated');
  expect((await demo.update(text, aws.given())).id).not.toBe(id);
});

test('no DELETE run is awaited from a server that has been deleted', async () => {
  const [aws, host] = [await accountOn(moto), moto.host()];
  const [machine, software] = [host.stack('machine'), host.stack('software')];
  const { id } = await machine.create(
    hot({ a: server({ user_data_format: 'SOFTWARE_CONFIG' }) }, FACTS),
    aws.given(),
  );
  await software.begin(
    hot({ run: os('Heat::SoftwareDeployment', { server: id, actions: ['CREATE', 'DELETE'] }) }),
  );
  await host.until(async () => (await new Software(host.project).deployments()).length > 0);
  await (await software.current()).signal('run', new Map());
  await software.settle();
  await machine.delete();
  await software.delete();
  expect(await new Software(host.project).deployments()).toEqual([]);
});

test('user data from a config of another template is checked before the server has a port', async () => {
  const [aws, host] = [await accountOn(moto), moto.host()];
  const config = os('Heat::SoftwareConfig', { config: 'mkfs /dev/vdb' });
  const { id } = await host.stack('scripts').create(hot({ config }, outputs({ id: ref('config') })));
  await expect(host.stack().create(hot({ a: server({ user_data: id }) }), aws.given())).rejects.toThrow(
    'names /dev/vdb',
  );
  expect(await aws.leftovers()).toEqual([]);
});

test('PurgeOnDelete empties a container when it goes, and at no other time', async () => {
  const [aws, demo] = [await accountOn(moto), moto.host().stack()];
  const text = (PurgeOnDelete: boolean, name = 'first') =>
    hot({
      box: os('Swift::Container', { name, PurgeOnDelete, 'X-Container-Meta': { 'Web-Index': 'index.html' } }),
    });
  const fill = (Bucket: string) => aws.s3.putObject({ Bucket, Key: 'file', Body: 'data' });
  await demo.create(text(true), aws.given());
  expect((await aws.s3.getBucketWebsite({ Bucket: 'first' })).IndexDocument).toEqual({
    Suffix: 'index.html',
  });
  await fill('first');
  await demo.update(text(false), aws.given());
  await demo.update(text(true), aws.given());
  const bare = hot({ bucket: { type: 'AWS::S3::Bucket', properties: { BucketName: 'first' } } });
  const { files } = aws.given({ 'bare.yaml': bare });
  await demo.update(hot({ box: { type: 'bare.yaml' } }), { ...aws.given(), files });
  expect((await aws.s3.listObjectsV2({ Bucket: 'first' })).KeyCount).toBe(1);

  await demo.update(text(true), aws.given());
  await demo.update(text(false, 'second'), aws.given());
  expect(await aws.leftovers()).toEqual(['second']);
  await fill('second');
  await expect(demo.delete()).rejects.toThrow(/not empty/);
  expect((await aws.s3.listObjectsV2({ Bucket: 'second' })).KeyCount).toBe(1);
});

test('a stack with a full container that has PurgeOnDelete is deleted', async () => {
  const [aws, demo] = [await accountOn(moto), moto.host().stack()];
  await demo.create(
    hot({ box: os('Swift::Container', { name: 'first', PurgeOnDelete: true }) }),
    aws.given(),
  );
  await aws.s3.putObject({ Bucket: 'first', Key: 'file', Body: 'data' });
  await demo.delete();
  expect(await aws.leftovers()).toEqual([]);
});
