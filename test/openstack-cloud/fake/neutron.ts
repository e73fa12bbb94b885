import ipaddr from 'ipaddr.js';
import { refuseIf } from './cloud.ts';

const V = '/network/v2.0';
const INTERFACE = 'network:router_interface';

function nth(cidr, offset) {
  const bytes = ipaddr.parseCIDR(cidr)[0].toByteArray();
  return ipaddr.fromByteArray(bytes.with(-1, bytes.at(-1) + offset)).toString();
}

function addressIn(fake, subnet, wanted, port) {
  const used = fake
    .all('port', ({ id }) => id !== port.id)
    .flatMap((one) => one.fixed_ips)
    .filter((one) => one.subnet_id === subnet.id);
  const isFree = (address) => !used.some((one) => one.ip_address === address);
  refuseIf(
    wanted && !isFree(wanted),
    409,
    `IP address ${wanted} already allocated`,
    'IpAddressAlreadyAllocated',
  );
  return {
    subnet_id: subnet.id,
    ip_address: wanted ?? Array.from({ length: 150 }, (_, n) => nth(subnet.cidr, 100 + n)).find(isFree),
  };
}

function fixedIps(fake, port, asked) {
  const subnets = fake.all('subnet', (one) => one.network_id === port.network_id);
  const holding = (address) =>
    subnets.find(({ cidr }) => ipaddr.parse(address).match(ipaddr.parseCIDR(cidr)));
  return (asked ?? subnets.slice(0, 1).map(({ id }) => ({ subnet_id: id }))).map(
    ({ subnet_id: id, ip_address: address }) =>
      addressIn(fake, id ? fake.need('subnet', id) : holding(address), address, port),
  );
}

function egress(fake, { id, project_id: project }) {
  for (const ethertype of ['IPv4', 'IPv6'])
    fake.add('security_group_rule', {
      project_id: project,
      security_group_id: id,
      direction: 'egress',
      ethertype,
    });
}

/** A port's members, for Nova and for routers too. */
export function newPort(fake, given) {
  const network = fake.need('network', given.network_id);
  const isFiltered = given.port_security_enabled ?? network.port_security_enabled;
  const usual = fake.all(
    'security_group',
    (one) => one.name === 'default' && one.project_id === given.project_id,
  );
  const mac = `fa:16:3e:${fake.calls.length.toString(16).padStart(6, '0').match(/../g).join(':')}`;
  const port = {
    name: '',
    device_id: '',
    device_owner: '',
    status: 'DOWN',
    tags: [],
    allowed_address_pairs: [],
    mac_address: mac.replace('3e', `3${fake.all('port').length % 10}`),
    port_security_enabled: isFiltered,
  };
  const made = { ...port, security_groups: isFiltered ? usual.map(({ id }) => id) : [], ...given };
  const isTwin = (one) => one.network_id === made.network_id && one.mac_address === made.mac_address;
  refuseIf(given.mac_address && fake.all('port').some(isTwin), 409, 'The mac address is in use.');
  return { ...made, fixed_ips: fixedIps(fake, made, given.fixed_ips) };
}

export function deletePort(fake, { id }) {
  for (const one of fake.all('floatingip', (address) => address.port_id === id))
    Object.assign(one, { port_id: null, fixed_ip_address: null });
  fake.table('port').delete(id);
}

function routers(fake) {
  const interfacesOf = (router) => fake.all('port', (port) => port.device_id === router.id);
  const gateway = ({ external_gateway_info: given }) =>
    given && { external_gateway_info: given.network_id ? { enable_snat: true, ...given } : null };
  fake.collection(`${V}/routers`, 'router', {
    create: (given) => ({
      status: 'ACTIVE',
      routes: [],
      tags: [],
      external_gateway_info: null,
      ...gateway(given),
    }),
    update: (_router, given) => gateway(given),
    remove: (router) =>
      refuseIf(interfacesOf(router).length > 0, 409, `Router ${router.id} still has ports`, 'RouterInUse'),
  });
  const verb = (name, work) =>
    fake.on(
      'PUT',
      `${V}/routers/:id/${name}`,
      ({ params, body, caller }) => (work(fake.need('router', params.id, caller), body), {}),
    );
  const isIt =
    ({ subnet_id: subnet, port_id: id }) =>
    (port) =>
      port.id === id || port.fixed_ips.some((one) => one.subnet_id === subnet);
  verb('add_router_interface', (router, body) => {
    refuseIf(interfacesOf(router).some(isIt(body)), 400, 'Router already has a port on subnet');
    const owner = { device_id: router.id, device_owner: INTERFACE };
    if (body.port_id) return Object.assign(fake.need('port', body.port_id), owner);
    const subnet = fake.need('subnet', body.subnet_id);
    const fixed = [{ subnet_id: subnet.id, ip_address: subnet.gateway_ip }];
    return fake.add(
      'port',
      newPort(fake, {
        ...owner,
        project_id: router.project_id,
        network_id: subnet.network_id,
        fixed_ips: fixed,
        security_groups: [],
      }),
    );
  });
  verb('remove_router_interface', (router, body) => {
    const port = interfacesOf(router).find(isIt(body));
    refuseIf(!port, 404, 'Router has no such interface');
    const isUsed = fake
      .all('floatingip')
      .some((one) => fake.table('port').get(one.port_id)?.network_id === port.network_id);
    refuseIf(isUsed, 409, 'It is required by one or more floating IPs', 'RouterInterfaceInUseByFloatingIP');
    deletePort(fake, port);
  });
  const without = (routes, gone) =>
    routes.filter(
      (one) => !gone.some((other) => other.destination === one.destination && other.nexthop === one.nexthop),
    );
  verb('add_extraroutes', (router, { router: { routes } }) => {
    refuseIf(interfacesOf(router).length === 0, 400, 'the nexthop is not connected with router');
    router.routes = [...without(router.routes, routes), ...routes];
  });
  verb('remove_extraroutes', (router, body) => (router.routes = without(router.routes, body.router.routes)));
}

function floatingIps(fake) {
  const lead = ({ port_id: id }, own?) => {
    if (!id) return id === null ? { fixed_ip_address: null } : {};
    const port = fake.need('port', id);
    const links = fake.all(
      'port',
      (one) => one.device_owner === INTERFACE && one.network_id === port.network_id,
    );
    const isRouted = links.some((one) => fake.need('router', one.device_id).external_gateway_info);
    refuseIf(
      !isRouted,
      404,
      'External network is not reachable from subnet',
      'ExternalGatewayForFloatingIPNotFound',
    );
    refuseIf(
      fake.all('floatingip').some((one) => one !== own && one.port_id === id),
      409,
      'That fixed IP already has a floating IP on the external network.',
      'FloatingIPPortAlreadyAssociated',
    );
    return { fixed_ip_address: port.fixed_ips[0].ip_address };
  };
  fake.collection(`${V}/floatingips`, 'floatingip', {
    create: (given) => ({
      port_id: given.port_id ?? null,
      fixed_ip_address: null,
      floating_ip_address: `198.18.0.${fake.all('floatingip').length + 10}`,
      ...lead(given),
    }),
    update: (address, given) => lead(given, address),
  });
}

function securityGroups(fake) {
  const rulesOf = ({ id }) => fake.all('security_group_rule', (rule) => rule.security_group_id === id);
  const identity = (rule) =>
    JSON.stringify(
      [
        'direction',
        'ethertype',
        'protocol',
        'port_range_min',
        'port_range_max',
        'remote_ip_prefix',
        'remote_group_id',
      ].map((key) => rule[key] ?? null),
    );
  const addRule = (rule, caller) => {
    const group = fake.need('security_group', rule.security_group_id, caller);
    refuseIf(
      rulesOf(group).some((one) => identity(one) === identity(rule)),
      409,
      'Security group rule already exists.',
      'SecurityGroupRuleExists',
    );
    return fake.add('security_group_rule', { project_id: group.project_id, ...rule });
  };
  fake.on('POST', `${V}/security-group-rules`, ({ body, caller }) =>
    body.security_group_rule
      ? { security_group_rule: addRule(body.security_group_rule, caller) }
      : { security_group_rules: body.security_group_rules.map((rule) => addRule(rule, caller)) },
  );
  fake.collection(`${V}/security-group-rules`, 'security_group_rule');
  fake.collection(`${V}/security-groups`, 'security_group', {
    create: (given) => (egress(fake, given), { description: given.description ?? '' }),
    view: (group) => ({ ...group, security_group_rules: rulesOf(group) }),
    remove(group) {
      refuseIf(
        fake.all('port').some((port) => port.security_groups.includes(group.id)),
        409,
        'Security Group in use.',
        'SecurityGroupInUse',
      );
      for (const rule of fake.all('security_group_rule', (one) =>
        [one.security_group_id, one.remote_group_id].includes(group.id),
      ))
        fake.table('security_group_rule').delete(rule.id);
    },
  });
  for (const { id } of fake.all('project'))
    egress(fake, fake.add('security_group', { name: 'default', project_id: id }));
}

export function neutron(fake) {
  fake.catalog.set('network', () => '/network');
  fake.add('network', { name: 'public', 'router:external': true });
  fake.on('GET', `${V}/quotas/:project/details`, () => ({
    quota: { network: { limit: 100, used: fake.all('network').length - 1 } },
  }));
  for (const name of ['network', 'subnet', 'port', 'router', 'subnetpool'])
    fake.on(
      'PUT',
      `${V}/${name}s/:id/tags`,
      ({ params, body }) => Object.assign(fake.need(name, params.id), body) && body,
    );
  fake.collection(`${V}/networks`, 'network', {
    create: (given) => ({
      status: 'ACTIVE',
      mtu: 1450,
      tags: [],
      port_security_enabled: true,
      qos_policy_id: null,
      ...given,
    }),
    view: (network) => ({
      ...network,
      subnets: fake.all('subnet', (one) => one.network_id === network.id).map(({ id }) => id),
    }),
    remove: ({ id }) =>
      refuseIf(
        fake.all('port').some((port) => port.network_id === id),
        409,
        'There are ports still in use on the network.',
        'NetworkInUse',
      ),
  });
  fake.collection(`${V}/subnets`, 'subnet', {
    create(given, { caller }) {
      fake.need('network', given.network_id, caller);
      const cidr =
        given.cidr ??
        fake.need('subnetpool', given.subnetpool_id).prefixes[0].replace(/\d+$/, given.prefixlen);
      refuseIf(
        fake.all('subnet').some((one) => one.network_id === given.network_id && one.cidr === cidr),
        400,
        'It overlaps with another subnet.',
      );
      return {
        gateway_ip: nth(cidr, 1),
        dns_nameservers: [],
        host_routes: [],
        tags: [],
        ...given,
        cidr,
        ...(given.subnetpool_id && { gateway_ip: nth(cidr, 1) }),
      };
    },
    remove: ({ id }) =>
      refuseIf(
        fake.all('port').some((port) => port.fixed_ips.some((one) => one.subnet_id === id)),
        409,
        'A port has an IP allocation from this subnet.',
        'SubnetInUse',
      ),
  });
  fake.collection(`${V}/ports`, 'port', {
    create: (given) => newPort(fake, given),
    update(port, given) {
      const { port_security_enabled: isFiltered, security_groups: groups } = { ...port, ...given };
      refuseIf(
        !isFiltered && groups.length > 0,
        409,
        'Port has security group associated.',
        'PortSecurityPortHasSecurityGroup',
      );
      return given.fixed_ips && { fixed_ips: fixedIps(fake, port, given.fixed_ips) };
    },
    remove: (port) => (deletePort(fake, port), false),
  });
  fake.collection(`${V}/trunks`, 'trunk', {
    create: (given) => ({ sub_ports: [], description: '', ...given }),
  });
  fake.on('PUT', `${V}/trunks/:id/:verb`, ({ params: { id, verb }, body }) => {
    const trunk = fake.need('trunk', id);
    const others = trunk.sub_ports.filter(
      (one) => !body.sub_ports.some((other) => other.port_id === one.port_id),
    );
    refuseIf(
      verb === 'add_subports' && others.length < trunk.sub_ports.length,
      409,
      'The port is in use by a trunk.',
    );
    return Object.assign(trunk, {
      sub_ports: verb === 'add_subports' ? [...others, ...body.sub_ports] : others,
    });
  });
  fake.collection(`${V}/subnetpools`, 'subnetpool');
  fake.collection(`${V}/address-scopes`, 'address_scope');
  fake.collection(`${V}/rbac-policies`, 'rbac_policy', { many: 'rbac_policies' });
  const rules = ['bandwidth_limit', 'dscp_marking', 'minimum_bandwidth', 'minimum_packet_rate'].map(
    (one) => `${one}_rule`,
  );
  for (const rule of rules) fake.collection(`${V}/qos/policies/:policy/${rule}s`, rule, { under: 'policy' });
  fake.collection(`${V}/qos/policies`, 'policy', {
    many: 'policies',
    view: (policy) => ({
      ...policy,
      rules: rules.flatMap((rule) => fake.all(rule, (one) => one.policy === policy.id)),
    }),
  });
  routers(fake);
  floatingIps(fake);
  securityGroups(fake);
}
