import { expect, test } from 'vitest';
import { attr, cloudWorld, NETWORK, os, port, ref, ROUTED, server } from './cloud-world.ts';

const rulesOf = (group) =>
  group.security_group_rules
    .map((rule) =>
      [
        rule.direction,
        rule.ethertype,
        rule.port_range_min,
        rule.remote_group_id === group.id
          ? 'self'
          : (rule.remote_group_id && 'group') || rule.remote_ip_prefix,
      ]
        .filter(Boolean)
        .join(' '),
    )
    .sort();
const tcp = (number, more = {}) => ({
  protocol: 'tcp',
  port_range_min: number,
  port_range_max: number,
  ...more,
});

test('a network, its subnet and its router change in place, and a property that is removed is taken back', async () => {
  const w = await cloudWorld();
  const subnet = (more) => os('Neutron::Subnet', { network: ref('net'), cidr: '10.7.0.0/24', ...more });
  const shows = { gateway: attr('subnet', 'gateway_ip'), name: attr('net', 'name') };
  const first = {
    ...ROUTED,
    net: os('Neutron::Net', { name: 'office', tags: ['a'] }),
    subnet: subnet({ dns_nameservers: ['192.0.2.53'] }),
  };
  expect(await w.create(first, { shows })).toBe('CREATE_COMPLETE');
  expect(await w.outputs()).toEqual({ gateway: '10.7.0.1', name: 'office' });
  expect((await w.shown('net')).tags).toEqual(['a']);
  const second = { ...ROUTED, router: os('Neutron::Router'), subnet: subnet({ enable_dhcp: false }) };
  expect(await w.plan(second)).toEqual({ net: 'update', subnet: 'update', router: 'update' });
  expect(await w.update(second, { shows })).toBe('UPDATE_COMPLETE');
  expect(await w.shown('net')).toMatchObject({ name: expect.stringMatching(/^demo-net-\w{12}$/), tags: [] });
  expect(await w.shown('subnet')).toMatchObject({ dns_nameservers: [], enable_dhcp: false });
  expect((await w.shown('router')).external_gateway_info).toBeNull();
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
  await w.finish();
});

test('a subnet with an empty gateway_ip has no gateway, and one from a pool gets its range', async () => {
  const w = await cloudWorld();
  const resources = {
    net: NETWORK.net,
    scope: os('Neutron::AddressScope', { name: 'inside' }),
    pool: os('Neutron::SubnetPool', { prefixes: ['10.40.0.0/16'], address_scope: ref('scope') }),
    subnet: os('Neutron::Subnet', {
      network: ref('net'),
      subnetpool: ref('pool'),
      prefixlen: 24,
      gateway_ip: '',
    }),
  };
  expect(await w.create(resources)).toBe('CREATE_COMPLETE');
  expect(await w.shown('subnet')).toMatchObject({ cidr: '10.40.0.0/24', gateway_ip: null });
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
  await w.finish();
});

test('an older spelling, an ID in place of its name, and a blank in place of nothing change nothing', async () => {
  const w = await cloudWorld();
  const net = os('Neutron::Net', { name: 'office' });
  const subnet = os('Neutron::Subnet', { network_id: ref('net'), cidr: '10.7.0.0/24' });
  const before = os('Neutron::Port', {
    network_id: 'office',
    fixed_ips: [{ subnet_id: ref('subnet') }],
    mac_address: '',
  });
  expect(await w.create({ net, subnet, port: before })).toBe('CREATE_COMPLETE');
  const id = await w.id('port');
  const after = { ...NETWORK, net, port: port({ fixed_ips: [{ subnet: ref('subnet') }] }) };
  expect(await w.plan(after)).toEqual({});
  expect(await w.update(after)).toBe('UPDATE_COMPLETE');
  expect(await w.id('port')).toBe(id);
  await w.finish();
});

test("a port's addresses and groups change in place, and it goes back to the group default", async () => {
  const w = await cloudWorld();
  const rest = { ...NETWORK, group: os('Neutron::SecurityGroup') };
  const shows = {
    address: attr('port', 'fixed_ips', 0, 'ip_address'),
    cidr: attr('port', 'subnets', 0, 'cidr'),
  };
  const at = (address) => ({ fixed_ips: [{ ip_address: address }] });
  expect(
    await w.create(
      { ...rest, port: port({ ...at('10.7.0.10'), security_groups: [ref('group')] }) },
      { shows },
    ),
  ).toBe('CREATE_COMPLETE');
  expect((await w.shown('port')).security_groups).toEqual([await w.id('group')]);
  expect(await w.update({ ...rest, port: port(at('10.7.0.11')) }, { shows })).toBe('UPDATE_COMPLETE');
  expect(await w.outputs()).toEqual({ address: '10.7.0.11', cidr: '10.7.0.0/24' });
  const [usual] = await w.cloud.list('network', '/security-groups', 'security_groups', { name: 'default' });
  expect((await w.shown('port')).security_groups).toEqual([usual.id]);
  expect(await w.update({ ...rest, port: port({ port_security_enabled: false }) })).toBe('UPDATE_COMPLETE');
  expect(await w.shown('port')).toMatchObject({ security_groups: [], port_security_enabled: false });
  await w.finish();
});

test("a group's rules follow the template, and leave a rule that is a resource of its own", async () => {
  const w = await cloudWorld();
  const group = (rules) => os('Neutron::SecurityGroup', { name: 'web', rules });
  const ssh = os('Neutron::SecurityGroupRule', {
    security_group: 'web',
    port_range_min: 22,
    port_range_max: 22,
  });
  expect(await w.create({ group: group([tcp(80), tcp(80), { remote_mode: 'remote_group_id' }]), ssh })).toBe(
    'CREATE_COMPLETE',
  );
  expect((await w.shown('group')).description).toBe('');
  expect(rulesOf(await w.shown('group'))).toEqual([
    'egress IPv4',
    'egress IPv6',
    'ingress IPv4 22',
    'ingress IPv4 80',
    'ingress IPv4 self',
  ]);
  expect(await w.update({ group: group([tcp(443), tcp(53, { direction: 'egress' })]), ssh })).toBe(
    'UPDATE_COMPLETE',
  );
  expect(rulesOf(await w.shown('group'))).toEqual(['egress IPv4 53', 'ingress IPv4 22', 'ingress IPv4 443']);
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
  await w.finish();
});

test('a rule that names a group and no remote_mode admits only that group', async () => {
  const w = await cloudWorld();
  const db = os('Neutron::SecurityGroup', { rules: [tcp(5432, { remote_group_id: ref('web') })] });
  expect(await w.create({ web: os('Neutron::SecurityGroup'), db })).toBe('CREATE_COMPLETE');
  expect(rulesOf(await w.shown('db'))).toContain('ingress IPv4 5432 group');
  await w.finish();
});

test('a check finds what was changed outside, and the next update mends it', async () => {
  const w = await cloudWorld();
  const resources = {
    ...NETWORK,
    net: os('Neutron::Net', { name: 'office' }),
    group: os('Neutron::SecurityGroup', { rules: [tcp(80)] }),
    port: port(),
  };
  expect(await w.create(resources)).toBe('CREATE_COMPLETE');
  await w.cloud.call('network', 'PUT', `/networks/${await w.id('net')}`, {
    body: { network: { name: 'mine' } },
  });
  const rule = {
    ...tcp(23),
    direction: 'ingress',
    ethertype: 'IPv4',
    security_group_id: await w.id('group'),
  };
  await w.cloud.call('network', 'POST', '/security-group-rules', { body: { security_group_rule: rule } });
  await w.cloud.delete('network', `/ports/${await w.id('port')}`);
  expect(await w.act('check')).toMatch(/^CHECK_FAILED/);
  expect(await w.plan(resources)).toEqual({ net: 'update', group: 'update', port: 'replace' });
  expect(await w.update(resources)).toBe('UPDATE_COMPLETE');
  expect((await w.shown('net')).name).toBe('office');
  expect(rulesOf(await w.shown('group'))).toEqual(['egress IPv4', 'egress IPv6', 'ingress IPv4 80']);
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
  await w.finish();
});

test('a floating IP waits for the router, follows its association, and outlasts a change of its name', async () => {
  const w = await cloudWorld();
  const rest = {
    ...ROUTED,
    late: os('Heat::TestResource', { action_wait_secs: { create: 2 } }),
    link: { ...ROUTED.link, depends_on: 'late' },
    blue: port(),
    green: port(),
    direct: os('Neutron::FloatingIP', { floating_network_id: 'public', port_id: ref('own') }),
    own: port(),
    service: os('Neutron::FloatingIP', { floating_network: 'public' }),
  };
  const tie = (to) =>
    os('Neutron::FloatingIPAssociation', { floatingip_id: ref('service'), port_id: ref(to) });
  expect(await w.create({ ...rest, tie: tie('blue') })).toBe('CREATE_COMPLETE');
  expect((await (await w.stack()).events()).filter(({ reason }) => /Trying again/.test(reason))).toEqual([]);
  expect((await w.shown('direct')).port_id).toBe(await w.id('own'));
  expect(await w.update({ ...rest, tie: tie('green') })).toBe('UPDATE_COMPLETE');
  expect(await w.update({ ...rest, renamed: tie('green') })).toBe('UPDATE_COMPLETE');
  expect((await w.shown('service')).port_id).toBe(await w.id('green'));
  expect(await w.update(rest)).toBe('UPDATE_COMPLETE');
  expect((await w.shown('service')).port_id).toBeNull();
  await w.finish();
});

test("the older types for a gateway and Nova's floating IPs work, and a route is added and removed", async () => {
  const w = await cloudWorld();
  const rest = {
    ...ROUTED,
    router: os('Neutron::Router'),
    gateway: os('Neutron::RouterGateway', { router_id: ref('router'), network_id: 'public' }),
    box: server(),
    address: os('Nova::FloatingIP'),
    tie: os('Nova::FloatingIPAssociation', { floating_ip: ref('address'), server_id: ref('box') }),
  };
  const route = { destination: '172.21.0.0/16', nexthop: '10.7.0.250' };
  const shows = { ip: attr('address', 'ip'), fixed: attr('box', 'first_address') };
  expect(
    await w.create(
      { ...rest, route: os('Neutron::ExtraRoute', { router_id: ref('router'), ...route }) },
      { shows },
    ),
  ).toBe('CREATE_COMPLETE');
  const { ip, fixed } = await w.outputs();
  expect(await w.shown('address')).toMatchObject({ floating_ip_address: ip, fixed_ip_address: fixed });
  expect((await w.shown('router')).routes).toEqual([route]);
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
  expect(await w.update(rest)).toBe('UPDATE_COMPLETE');
  expect((await w.shown('router')).routes).toEqual([]);
  await w.finish();
});

test("a trunk's VLANs are renumbered in place", async () => {
  const w = await cloudWorld();
  const rest = { ...NETWORK, parent: port(), child: port() };
  const trunk = (vlan) =>
    os('Neutron::Trunk', {
      name: 'up',
      port: ref('parent'),
      sub_ports: [{ port: ref('child'), segmentation_type: 'vlan', segmentation_id: vlan }],
    });
  expect(await w.create({ ...rest, trunk: trunk(101) })).toBe('CREATE_COMPLETE');
  expect(await w.update({ ...rest, trunk: trunk(111) })).toBe('UPDATE_COMPLETE');
  expect(await w.shown('trunk')).toMatchObject({
    description: '',
    sub_ports: [{ port_id: await w.id('child'), segmentation_id: 111 }],
  });
  await w.finish();
});

test('QoS rules, a provider network and an RBAC policy are made and changed', async () => {
  const w = await cloudWorld({ role: 'admin' });
  const resources = (limit) => ({
    policy: os('Neutron::QoSPolicy', { name: `slow-${w.connection.account}` }),
    limit: os('Neutron::QoSBandwidthLimitRule', { policy: ref('policy'), max_kbps: limit }),
    mark: os('Neutron::QoSDscpMarkingRule', { policy: ref('policy'), dscp_mark: 16 }),
    floor: os('Neutron::QoSMinimumBandwidthRule', { policy: ref('policy'), min_kbps: 10 }),
    rate: os('Neutron::QoSMinimumPacketRateRule', { policy: ref('policy'), min_kpps: 1 }),
    net: os('Neutron::Net', { qos_policy: ref('policy') }),
    wire: os('Neutron::ProviderNet', { network_type: 'vxlan', shared: false }),
    share: os('Neutron::RBACPolicy', {
      object_type: 'network',
      object_id: ref('net'),
      target_tenant: 'nobody',
      action: 'access_as_shared',
    }),
  });
  expect(await w.create(resources(100))).toBe('CREATE_COMPLETE');
  expect(await w.update(resources(200))).toBe('UPDATE_COMPLETE');
  expect((await w.shown('policy')).rules).toHaveLength(4);
  expect((await w.shown('limit')).max_kbps).toBe(200);
  expect((await w.shown('net')).qos_policy_id).toBe(await w.id('policy'));
  expect((await w.shown('share')).object_id).toBe(await w.id('net'));
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
  await w.finish();
});

test('an external resource needs no properties, gives its attributes, and is never deleted', async () => {
  const w = await cloudWorld();
  expect(await w.create(NETWORK)).toBe('CREATE_COMPLETE');
  const found = { type: 'OS::Neutron::Subnet', external_id: await w.id('subnet') };
  expect(await w.create({ found }, { shows: { cidr: attr('found', 'cidr') } }, 'guest')).toBe(
    'CREATE_COMPLETE',
  );
  expect(await w.outputs('guest')).toEqual({ cidr: '10.7.0.0/24' });
  expect(await w.act('delete', 'guest')).toBe('DELETE_COMPLETE');
  expect(await w.all('subnet')).toHaveLength(1);
  await w.finish();
});

test('a group whose default egress was deleted outside gets it back, and a port that had no address gets one', async () => {
  const w = await cloudWorld();
  const resources = (none) => ({
    ...NETWORK,
    group: os('Neutron::SecurityGroup'),
    port: port({ no_fixed_ips: none }),
  });
  expect(await w.create(resources(true))).toBe('CREATE_COMPLETE');
  for (const { id } of (await w.shown('group')).security_group_rules)
    await w.cloud.delete('network', `/security-group-rules/${id}`);
  expect(await w.act('check')).toMatch(/^CHECK_FAILED/);
  expect(await w.update(resources(false))).toBe('UPDATE_COMPLETE');
  expect(rulesOf(await w.shown('group'))).toEqual(['egress IPv4', 'egress IPv6']);
  expect((await w.shown('port')).fixed_ips).toHaveLength(1);
  await w.finish();
});
