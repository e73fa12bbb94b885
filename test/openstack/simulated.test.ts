import { createPublicKey } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addressOf, holds, rangeOf } from '../../shared/builtins/openstack-on-aws/common/ranges.ts';
import { ALL_IN, closed } from '../../shared/builtins/openstack-on-aws/neutron/rules.ts';
import { awsHost, example } from '../resources/aws/stacks.ts';
import {
  attr,
  bootsFrom,
  hot,
  network,
  ON_AWS,
  os,
  outputs,
  ref,
  routed,
  server,
  withTable,
} from './templates.ts';

const REHEARSAL = { ...ON_AWS, simulate: true };

test('the example is created, grown and deleted with no table', async () => {
  const [demo, [text, given]] = [awsHost().stack(), example('openstack', 'web.yaml')];
  const { url, members } = await demo.create(text, { ...given, ...REHEARSAL });
  expect(url).toMatch(/^http:\/\/203\.0\.113\./);
  const grown = await demo.update(text, { ...given, ...REHEARSAL, parameters: { count: 3 } });
  expect(grown.members!.slice(0, 2)).toEqual(members);
  expect(new Set(grown.members).size).toBe(3);
  expect(String(grown.members)).toMatch(/^(?:192\.168\.10\.10\d,?){3}$/);
  await demo.check();
  await demo.delete();
});

test("a server boots from a volume and gets one of Nova's floating IPs, after the router's interface", async () => {
  const demo = awsHost().stack();
  const resources = (image: string) => ({
    ...network('own', '10.0.0.0/24'),
    ...routed('own'),
    root: os('Cinder::Volume', { image, size: 20 }),
    a: server({ ...bootsFrom(ref('root')), networks: [{ network: 'own' }] }),
    ip: os('Nova::FloatingIP'),
    link: os('Nova::FloatingIPAssociation', { floating_ip: ref('ip'), server_id: ref('a') }),
  });
  const facts = outputs({ id: ref('a'), ip: attr('ip', 'ip'), bootable: attr('root', 'bootable') });
  const first = await demo.create(hot(resources('linux'), facts), REHEARSAL);
  expect(first).toMatchObject({ ip: expect.stringMatching(/^203\.0\.113\./), bootable: true });
  const listed = await (await demo.current()).resources({ depth: 0 });
  expect(listed.find(({ name }) => name === 'own_uplink')?.requiredBy).toContain('link');
  const second = await demo.apply(hot(resources('other'), facts), REHEARSAL);
  expect(second).toEqual({ ...first, id: expect.not.stringMatching(first.id!) });
  await demo.check();
  await demo.delete();
});

test('without --simulate or a cloud, the types are refused', async () => {
  await expect(
    awsHost()
      .stack()
      .create(hot({ net: os('Neutron::Net') }), ON_AWS),
  ).rejects.toThrow('makes cloud resources');
});

test('ports and servers come after the subnets of their network', async () => {
  const demo = awsHost().stack();
  const resources = {
    a: server({ networks: [{ network: 'own' }, { port: ref('port') }] }),
    port: os('Neutron::Port', { network: ref('own'), fixed_ips: [{ ip_address: '10.0.0.50' }] }),
    ...network('own', '10.0.0.0/24'),
  };
  const { addresses } = await demo.create(
    hot(resources, outputs({ addresses: attr('a', 'networks', 'own') })),
    REHEARSAL,
  );
  expect(addresses).toEqual(['10.0.0.4', '10.0.0.50']);
  const listed = await (await demo.current()).resources({ depth: 0 });
  expect(new Set(listed.find(({ name }) => name === 'own_subnet')?.requiredBy)).toEqual(
    new Set(['a', 'port']),
  );
});

test('an address that AWS reserves fails its port, and the stack can still be deleted', async () => {
  const demo = awsHost().stack();
  const port = os('Neutron::Port', { network: ref('own'), fixed_ips: [{ ip_address: '10.0.0.2' }] });
  await expect(demo.create(hot({ port, ...network('own', '10.0.0.0/24') }), REHEARSAL)).rejects.toThrow(
    'AWS reserves 10.0.0.2: use an address from 10.0.0.4 to 10.0.0.254',
  );
  await demo.delete();
});

test('a port that comes first leaves free the addresses that the template names', async () => {
  const later = { depends_on: 'first' };
  const resources = {
    ...network('own', '10.0.0.0/24'),
    first: os('Neutron::Port', { network: ref('own') }),
    port: os('Neutron::Port', { network: ref('own'), fixed_ips: [{ ip_address: '10.0.0.4' }] }, later),
    a: server({ networks: [{ network: ref('own'), fixed_ip: '10.0.0.5' }] }, later),
    lb: os('Octavia::LoadBalancer', { vip_subnet: ref('own_subnet'), vip_address: '10.0.0.6' }, later),
  };
  const text = hot(resources, outputs({ address: attr('first', 'fixed_ips', 0, 'ip_address') }));
  expect(await awsHost().stack().create(text, REHEARSAL)).toEqual({ address: '10.0.0.7' });
});

test('a rehearsal makes up a router, and a subnet takes null for its pools and version', async () => {
  const demo = awsHost().stack();
  const resources = {
    ...network('own', '10.0.0.0/24', { allocation_pools: null, ip_version: null }),
    uplink: os('Neutron::RouterInterface', { router: 'existing', subnet: ref('own_subnet') }),
    gateway: os('Neutron::RouterGateway', { router_id: 'existing', network: 'public' }),
  };
  const text = hot(resources, outputs({ pools: attr('own_subnet', 'allocation_pools') }));
  expect(await demo.create(text, REHEARSAL)).toEqual({ pools: [] });
  await demo.check();
  await demo.delete();
});

test('a UDP listener from another template cannot take the port of a TCP one', async () => {
  const host = awsHost();
  const listener = (loadbalancer: unknown, protocol: string) =>
    os('Octavia::Listener', { loadbalancer, protocol, protocol_port: 53 });
  const text = (protocol: string) =>
    hot(
      { lb: os('Octavia::LoadBalancer', { vip_subnet: 'any' }), it: listener(ref('lb'), protocol) },
      outputs({ lb: ref('lb') }),
    );
  const owner = host.stack('owner');
  const { lb } = await owner.create(text('UDP'), REHEARSAL);
  await owner.update(text('TCP'), REHEARSAL);
  await expect(host.stack().create(hot({ it: listener(lb, 'UDP') }), REHEARSAL)).rejects.toThrow(
    'another has port 53',
  );
});

test('a threshold of CPU time is shared among the CPUs that the table gives', async () => {
  const demo = awsHost().stack();
  const busy = os('Aodh::GnocchiAggregationByResourcesAlarm', {
    metric: 'cpu',
    aggregation_method: 'rate:mean',
    resource_type: 'instance',
    query: '{"=": {"server_group": "web"}}',
    comparison_operator: 'gt',
    granularity: 300,
    threshold: 480e9,
  });
  const text = hot({ busy }, outputs({ percent: attr('busy', 'resource.settings.threshold') }));
  expect(await demo.create(text, { ...withTable({ aws_cpus_per_server: 2 }), simulate: true })).toEqual({
    percent: 80,
  });
});

test('a generated key pair gives matching halves', async () => {
  const key = os('Nova::KeyPair', { name: 'ops', save_private_key: true });
  const text = hot(
    { key },
    outputs({ name: ref('key'), secret: attr('key', 'private_key'), open: attr('key', 'public_key') }),
  );
  const { name, secret, open } = await awsHost().stack().create(text, REHEARSAL);
  const modulus = Buffer.from(createPublicKey(secret!).export({ format: 'jwk' }).n!, 'base64url');
  expect(name).toBe('ops');
  expect(Buffer.from(open!.split(' ')[1]!, 'base64').subarray(-modulus.length)).toEqual(modulus);
});

test('a later environment overrides a built-in template', async () => {
  const files = {
    'own.yaml': 'resource_registry: {"OS::Cinder::Volume": disk.yaml}',
    'disk.yaml': hot({}, outputs({ size: 7 })),
  };
  const text = hot({ disk: os('Cinder::Volume') }, outputs({ size: attr('disk', 'size') }));
  const given = { files, environmentFiles: ['openstack-on-aws', 'own.yaml'] };
  expect(await awsHost().stack().create(text, given)).toEqual({ size: 7 });
});

test('a closed rule admits nothing that its source did not, and nothing from the internet', () => {
  const cidr = fc
    .tuple(
      fc.constantFrom(0, 10, 100, 172, 192),
      fc.integer({ min: 0, max: 255 }),
      fc.integer({ min: 0, max: 24 }),
    )
    .map(([a, b, length]) => `${addressOf(rangeOf(`${a}.${b}.0.0/${length}`)[0])}/${length}`);
  const inside = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/24'];
  fc.assert(
    fc.property(cidr, (source) => {
      for (const rule of closed({ ...ALL_IN, cidr: source }, ['100.64.0.0/24'])) {
        expect(holds(source, rule.cidr!)).toBe(true);
        expect(inside.some((range) => holds(range, rule.cidr!))).toBe(true);
      }
    }),
    { seed: 7 },
  );
});
