// OpenStack templates on moto, checked with the SDK.
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { serve } from '@hono/node-server';
import { expect, onTestFinished, test } from 'vitest';
import { createApi } from '../../lambdas/heat/router.ts';
import { instancesOf } from '../../scripts/openstack/account.js';
import { splitMultipart } from '../../shared/builtins/heat/config/mime.ts';
import { attr, hot, network, os, outputs, ref, routed, server, tcp } from '../openstack/templates.ts';
import { example } from '../resources/aws/stacks.ts';
import { scratchPaths } from '../store/scratch.ts';
import { useMoto } from './aws-types/harness.ts';
import { accountOn } from './openstack-account.ts';
import { Software } from '../../lambdas/heat/routes/software-records.ts';

const CLOUD_INIT = fileURLToPath(new URL('../../.peers/cloud-init/usr', import.meta.url));

const moto = useMoto();
const scratch = scratchPaths();
const run = promisify(execFile);

const account = () => accountOn(moto);

/** A host whose API is on a real port. */
async function served() {
  let base = '';
  const host = moto.host({ signalBase: () => base });
  const listener = serve({ fetch: createApi(host.engine).fetch, hostname: '127.0.0.1', port: 0 });
  await once(listener, 'listening');
  onTestFinished(() => void listener.close());
  base = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
  return host;
}

test('the example balances over its members on both faces, though every new kind of call loses its reply', async () => {
  const [aws, demo, [text, { files }]] = [
    await account(),
    moto.host().stack(),
    example('openstack', 'web.yaml'),
  ];
  const seen = new Set<string>();
  // moto does not tag new DHCP options, so nothing could find those again.
  moto.loseReplies(
    ({ action }) => !/^(?:Describe|CreateDhcpOptions)/.test(action) && seen.size < seen.add(action).size,
  );
  const targets = async () => {
    const found: string[][] = [];
    for (const { TargetGroupArn } of (await aws.elb.describeTargetGroups({})).TargetGroups)
      found.push(
        (await aws.elb.describeTargetHealth({ TargetGroupArn })).TargetHealthDescriptions.map(
          ({ Target }) => Target.Id,
        ).sort(),
      );
    return found;
  };
  const { members } = await demo.create(text, aws.given(files));
  const addresses = String(members).split(',').sort();
  expect(await targets()).toEqual([addresses, addresses]);
  expect(await instancesOf(aws.ec2)).toHaveLength(2);
  const shrunk = await demo.update(text, { ...aws.given(files), parameters: { count: 1 } });
  expect(await targets()).toEqual([shrunk.members, shrunk.members]);
  await demo.delete();
  expect(await aws.leftovers()).toEqual([]);
});

test('a port is open to the internet only while it has a floating IP, and a router joins its subnets', async () => {
  const [aws, demo] = [await account(), moto.host().stack()];
  const template = (more: object, flavor = 'small') =>
    hot(
      {
        ...network('front', '10.1.0.0/24'),
        ...network('back', '10.2.0.0/24'),
        ...routed('front', 'back'),
        ssh: os('Neutron::SecurityGroup', {
          rules: [
            tcp(22),
            tcp(80, { remote_ip_prefix: '203.0.113.0/24' }),
            tcp(9, { remote_mode: 'remote_group_id' }),
          ],
        }),
        port: os('Neutron::Port', { network: ref('front'), security_groups: [ref('ssh')] }),
        a: server({ flavor, networks: [{ port: ref('port') }], metadata: { role: 'web' } }),
        ...more,
      },
      outputs({ port: ref('port'), a: ref('a') }),
    );
  const { port, a } = await demo.create(template({}), aws.given());
  const sources = async () => {
    const [{ Groups }] = (await aws.ec2.describeNetworkInterfaces({ NetworkInterfaceIds: [port] }))
      .NetworkInterfaces;
    const [{ IpPermissions }] = (
      await aws.ec2.describeSecurityGroups({ GroupIds: Groups.map(({ GroupId }) => GroupId) })
    ).SecurityGroups;
    return IpPermissions.flatMap(({ FromPort, IpRanges }) =>
      IpRanges.map(({ CidrIp }) => `${FromPort} ${CidrIp}`),
    ).sort();
  };
  const closed = ['22 10.0.0.0/8', '22 172.16.0.0/12', '22 192.168.0.0/16'];
  expect(await sources()).toEqual(closed);
  const routes = (await aws.ec2.describeRouteTables({})).RouteTables.flatMap(({ Routes }) => Routes);
  expect(
    routes
      .filter((route) => route.VpcPeeringConnectionId)
      .map((route) => route.DestinationCidrBlock)
      .sort(),
  ).toEqual(['10.1.0.0/24', '10.2.0.0/24']);
  expect(routes.filter((route) => route.GatewayId?.startsWith('igw-'))).toHaveLength(2);

  const more = {
    address: os('Neutron::FloatingIP', { floating_network: 'public', port_id: ref('port') }),
    rule: os('Neutron::SecurityGroupRule', { security_group: ref('ssh'), ...tcp(443) }),
  };
  await demo.update(template(more, 'large'), aws.given());
  expect(await sources()).toEqual(['22 0.0.0.0/0', '443 0.0.0.0/0', '80 203.0.113.0/24']);
  const [instance] = await instancesOf(aws.ec2);
  expect(instance).toMatchObject({ InstanceId: a, InstanceType: 't3.large', State: { Name: 'running' } });
  expect(instance.Tags).toContainEqual({ Key: 'role', Value: 'web' });

  await demo.update(template({}, 'large'), aws.given());
  expect(await sources()).toEqual(closed);
  await demo.check();
  await demo.delete();
  expect(await aws.leftovers()).toEqual([]);
});

test("an alarm's rule leads to its scaling policy, and a schedule repeats it", async () => {
  const [aws, demo] = [await account(), moto.host().stack()];
  const resources = {
    group: os('Heat::AutoScalingGroup', { min_size: 0, max_size: 1, resource: { type: 'OS::Heat::None' } }),
    grow: os('Heat::ScalingPolicy', {
      auto_scaling_group_id: ref('group'),
      adjustment_type: 'change_in_capacity',
      scaling_adjustment: 1,
    }),
    busy: os('Ceilometer::Alarm', {
      meter_name: 'cpu_util',
      threshold: 80,
      comparison_operator: 'gt',
      matching_metadata: { 'metadata.user_metadata.stack': 'web' },
      alarm_actions: [attr('grow', 'alarm_url')],
    }),
  };
  const { url } = await demo.create(hot(resources, outputs({ url: attr('grow', 'alarm_url') })), aws.given());
  const [alarm] = (await aws.cloudWatch.describeAlarms({})).MetricAlarms;
  expect(alarm).toMatchObject({
    Threshold: 80,
    Metrics: [{ Expression: expect.stringContaining(`tag."metering.stack" = 'web'`) }],
  });
  const { Rules } = await aws.events.listRules({});
  const [rule, schedule] = ['EventPattern', 'ScheduleExpression'].map((key) => Rules.find((one) => one[key]));
  expect(JSON.parse(rule.EventPattern)).toMatchObject({
    resources: [alarm.AlarmArn],
    detail: { state: { value: ['ALARM'] } },
  });
  const [destination] = (await aws.events.listApiDestinations({})).ApiDestinations;
  expect(destination.InvocationEndpoint).toBe(url);
  expect((await aws.events.listTargetsByRule({ Rule: rule.Name })).Targets).toMatchObject([
    { Arn: destination.ApiDestinationArn },
  ]);
  const [{ Arn: stateMachineArn }] = (await aws.events.listTargetsByRule({ Rule: schedule.Name })).Targets;
  const { Read, Tell } = JSON.parse(
    (await aws.sfn.describeStateMachine({ stateMachineArn })).definition,
  ).States;
  expect(Read.Parameters).toEqual({ AlarmNames: [alarm.AlarmName] });
  const [{ Source, DetailType, Resources }] = Tell.Parameters.Entries;
  expect(JSON.parse(rule.EventPattern)).toMatchObject({
    source: ['aws.cloudwatch', Source],
    'detail-type': [DetailType],
    resources: Resources,
  });
  await demo.check();

  const single = { ...resources.busy, properties: { ...resources.busy.properties, repeat_actions: false } };
  await demo.update(hot({ ...resources, busy: single }), aws.given());
  expect((await aws.sfn.listStateMachines({})).stateMachines).toEqual([]);
  await demo.delete();
  expect(await aws.leftovers()).toEqual([]);
});

test('user data is compressed past 16 KB, and fetched if that is not enough', async () => {
  const [aws, host] = [await account(), await served()];
  const texts = {
    plain: '#!/bin/sh\n',
    long: `#!/bin/sh\n${'echo\n'.repeat(9000)}`,
    dense: `#${randomBytes(30_000).toString('base64')}`,
  };
  const each = (make: (name: string) => unknown) =>
    Object.fromEntries(Object.keys(texts).map((name) => [name, make(name)]));
  const ids = await host.stack().create(
    hot(
      each((name) => server({ user_data_format: 'RAW', user_data: texts[name] })),
      outputs(each(ref)),
    ),
    aws.given(),
  );
  expect(String(await aws.userData(ids.plain!))).toBe(texts.plain);
  expect(String(gunzipSync(await aws.userData(ids.long!)))).toBe(texts.long);
  const [directive, url] = String(await aws.userData(ids.dense!)).split('\n');
  expect(directive).toBe('#include');
  expect(await (await fetch(url!)).text()).toBe(texts.dense);
});

test('cloud-init accepts the cloud config, os-collect-config collects a deployment, and curl completes it', async () => {
  const [aws, host] = [await account(), await served()];
  const demo = host.stack();
  const resources = {
    a: server({
      user_data_format: 'SOFTWARE_CONFIG',
      admin_user: 'ops',
      personality: { '/etc/motd': 'hello' },
    }),
    config: os('Heat::SoftwareConfig', { group: 'script', config: 'echo 42', outputs: [{ name: 'result' }] }),
    job: os('Heat::SoftwareDeployment', { config: ref('config'), server: ref('a') }),
  };
  await demo.begin(hot(resources, outputs({ result: attr('job', 'result') })), aws.given());
  await host.until(async () => (await new Software(host.project).deployments()).length > 0);
  const [part] = splitMultipart(String(await aws.userData((await instancesOf(aws.ec2))[0].InstanceId)))!;
  const [cloudConfig, settings, cache] = [scratch(), scratch(), scratch()];
  writeFileSync(cloudConfig, part!.slice(part!.indexOf('#cloud-config')));
  const checked = await run(
    '/usr/bin/python3',
    [`${CLOUD_INIT}/bin/cloud-init`, 'schema', '--config-file', cloudConfig],
    {
      env: { PYTHONPATH: `${CLOUD_INIT}/lib/python3/dist-packages` },
    },
  );
  expect(checked.stdout).toMatch(/^Valid cloud-config/);

  // The default collectors probe a metadata address, so the only one to use is named.
  const url = /metadata_url = (http:\/\/127\.0\.0\.1:\S+)/.exec(part!)![1];
  writeFileSync(
    settings,
    `[DEFAULT]\ncollectors = request\ncachedir = ${cache}\n[request]\nmetadata_url = ${url}\n`,
  );
  const { stdout } = await run('os-collect-config', ['--config-file', settings, '--print', 'request'], {
    env: { PATH: process.env.PATH },
  });
  const [job] = JSON.parse(stdout).request.deployments;
  expect(job).toMatchObject({ group: 'script', config: 'echo 42' });
  const signalUrl = job.inputs.find(({ name }) => name === 'deploy_signal_id').value;
  await run('curl', [
    '--fail',
    '--noproxy',
    '*',
    '--data-binary',
    '{"deploy_status_code": 0, "result": "42"}',
    signalUrl,
  ]);
  await demo.settle();
  expect(await demo.outputs()).toEqual({ result: '42' });
  await demo.delete();
  expect(await aws.leftovers()).toEqual([]);
});
