// What the EC2 plugins do with no cloud. test/peers/aws-types runs them on moto.
import { fromJs, type ValueMap } from 'calor-engine';
import ipaddr from 'ipaddr.js';
import { describe, expect, test } from 'vitest';
import { Properties } from '../../../shared/definition/properties.ts';
import { ec2Plugins } from '../../../shared/builtins/aws/direct/ec2/index.ts';
import { hot, outputs, world } from '../../engine/world.ts';

const ec2 = (type: string, properties: object = {}, rest: object = {}) => ({
  type: `AWS::EC2::${type}`,
  properties,
  ...rest,
});
const ref = (name: string) => ({ get_resource: name });
const attribute = (...path: string[]) => ({ get_attr: path });
const simulate = true;

test.each([
  ['VPC', { CidrBlock: '10.0.0.0/16', EnableDnsSupport: true }, true],
  ['VPC', { Ipv4IpamPoolId: 'ipam-pool-1' }, false],
  ['Subnet', { VpcId: 'vpc-1', Ipv6CidrBlock: '2001:db8::/64' }, false],
  ['VPCGatewayAttachment', { VpcId: 'vpc-1', VpnGatewayId: 'vgw-1' }, false],
  ['Route', { RouteTableId: 'rtb-1', VpcEndpointId: 'vpce-1' }, false],
  ['SecurityGroup', { SecurityGroupIngress: [{ IpProtocol: 'tcp', CidrIpv6: '::/0' }] }, true],
  ['Volume', { AutoEnableIO: true }, false],
  ['Instance', { LaunchTemplate: { LaunchTemplateId: 'lt-1' } }, false],
  ['Instance', { NetworkInterfaces: [{ DeviceIndex: '0', SubnetId: 'subnet-1' }] }, true],
  ['Instance', { NetworkInterfaces: [{ DeviceIndex: '0' }, { EnaSrdSpecification: {} }] }, false],
  ['Instance', { BlockDeviceMappings: [{ DeviceName: '/dev/sdf', Ebs: { VolumeSize: 1 } }] }, true],
  ['Instance', { BlockDeviceMappings: [{ DeviceName: '/dev/sdf', Ebs: { Throughput: 1 } }] }, false],
])('%s with %j is handled directly: %s', (type, properties, expected) => {
  const plugin = ec2Plugins.find((one) => one.type === `AWS::EC2::${type}`);
  expect(plugin?.handles(new Properties(fromJs(properties) as ValueMap))).toBe(expected);
});

describe('a simulated stack', () => {
  const files = {
    'server.yaml': hot(
      { server: ec2('Instance', { ImageId: 'ami-1', SubnetId: { get_param: 'subnet' } }) },
      {
        parameters: { subnet: { type: 'string' } },
        ...outputs({ address: attribute('server', 'PrivateIp') }),
      },
    ),
  };
  const template = (Tags: object[]) =>
    hot(
      {
        vpc: ec2('VPC', { CidrBlock: '192.168.0.0/16', Tags }),
        subnet: ec2('Subnet', { VpcId: ref('vpc'), CidrBlock: '192.168.7.16/28', Tags }),
        port: ec2('NetworkInterface', { SubnetId: ref('subnet'), Tags }),
        onPort: ec2('Instance', {
          ImageId: 'ami-1',
          NetworkInterfaces: [{ DeviceIndex: 0, NetworkInterfaceId: ref('port') }],
          Tags,
        }),
        fixed: ec2('Instance', {
          ImageId: 'ami-1',
          SubnetId: ref('subnet'),
          PrivateIpAddress: '192.168.7.21',
        }),
        nested: { type: 'server.yaml', properties: { subnet: ref('subnet') } },
        address: ec2('EIP', { Tags }),
      },
      outputs({
        subnet: ref('subnet'),
        port: attribute('port', 'PrimaryPrivateIpAddress'),
        onPort: attribute('onPort', 'PrivateIp'),
        fixed: attribute('fixed', 'PrivateIp'),
        nested: attribute('nested', 'address'),
        address: ref('address'),
        allocation: attribute('address', 'AllocationId'),
      }),
    );

  test('has addresses within its subnets, even in a nested stack', async () => {
    const { create, outputs: read } = world();
    expect(await create(template([]), { simulate, files })).toBe('CREATE_COMPLETE');
    const made = await read();
    const subnet = ipaddr.parseCIDR('192.168.7.16/28');
    expect([made.port, made.nested].map((one) => ipaddr.parse(one as string).match(subnet))).toEqual([
      true,
      true,
    ]);
    expect(made).toMatchObject({
      subnet: expect.stringMatching(/^subnet-[\da-f]{17}$/),
      onPort: made.port,
      fixed: '192.168.7.21',
      address: expect.stringMatching(/^203\.0\.113\.\d+$/),
    });
  });

  test('keeps them through an update', async () => {
    const { create, update, outputs: read } = world();
    await create(template([]), { simulate, files });
    const made = await read();
    expect(await update(template([{ Key: 'a', Value: 'b' }]), { files })).toBe('UPDATE_COMPLETE');
    expect(await read()).toEqual(made);
  });
});

describe('ordering', () => {
  const network = (attachment: object = {}) =>
    hot({
      vpc: ec2('VPC', { CidrBlock: '10.0.0.0/16' }),
      gateway: ec2('InternetGateway'),
      attachment: ec2(
        'VPCGatewayAttachment',
        { VpcId: ref('vpc'), InternetGatewayId: ref('gateway') },
        attachment,
      ),
      table: ec2('RouteTable', { VpcId: ref('vpc') }),
      route: ec2('Route', {
        RouteTableId: ref('table'),
        DestinationCidrBlock: '0.0.0.0/0',
        GatewayId: ref('gateway'),
      }),
      address: ec2('EIP'),
      server: ec2('Instance', { ImageId: 'ami-1' }),
    });

  test.each([
    ['puts what needs a gateway after its attachment', {}, ['address', 'route', 'server']],
    ['makes no cycle where the template asks for the other order', { depends_on: 'address' }, []],
  ])('%s', async (_, attachment, expected) => {
    const { create, stack } = world();
    expect(await create(network(attachment), { simulate })).toBe('CREATE_COMPLETE');
    expect((await (await stack()).resource('attachment')).requiredBy.toSorted()).toEqual(expected);
  });
});

test.each([
  [{ Size: 4 }, 'cannot shrink'],
  [{ AvailabilityZone: 'us-east-1b' }, 'AvailabilityZone cannot be changed'],
  [{ Encrypted: true }, 'Encrypted cannot be changed'],
])('a volume refuses %j, and is not replaced afterwards', async (change, cause) => {
  const { create, update, reason, outputs: read } = world();
  const template = (more: object = {}) =>
    hot(
      { disk: ec2('Volume', { AvailabilityZone: 'us-east-1a', Size: 8, ...more }) },
      outputs({ id: ref('disk') }),
    );
  await create(template(), { simulate });
  const made = await read();
  expect(await update(template(change))).toBe('UPDATE_FAILED');
  expect(await reason()).toContain(cause);
  expect(await update(template())).toBe('UPDATE_COMPLETE');
  expect(await read()).toEqual(made);
});
