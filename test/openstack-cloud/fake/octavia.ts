// A load balancer takes one change at a time, and an update shows only once it has been applied.
import { refuseIf } from './cloud.ts';

const V = '/load-balancer/v2/lbaas';
const STATUS = 'provisioning_status';

export function octavia(fake) {
  fake.catalog.set('load-balancer', () => '/load-balancer');
  /** Says whether a change to an item fails. */
  fake.breaksBalancer = (_table, _item) => false;
  fake.add('provider', { name: 'amphora' });
  fake.collection(`${V}/providers`, 'provider');
  fake.collection(`${V}/flavors`, 'balancer_flavor', { one: 'flavor', many: 'flavors' });
  const ids = (table, member, id) =>
    fake.all(table, (one) => one[member] === id).map((one) => ({ id: one.id }));

  function change(table, item, verb, apply = () => {}) {
    const balancer = table === 'loadbalancer' ? item : fake.need('loadbalancer', item.loadbalancer_id);
    const isFree =
      balancer[STATUS] === 'ACTIVE' ||
      (balancer === item && (verb === 'CREATE' || (verb === 'DELETE' && item[STATUS] === 'ERROR')));
    refuseIf(!isFree, 409, `Load Balancer ${balancer.id} is immutable and cannot be updated.`);
    balancer[STATUS] = 'PENDING_UPDATE';
    item[STATUS] = `PENDING_${verb}`;
    fake.later(2, () => {
      const isBroken = fake.breaksBalancer(table, item);
      balancer[STATUS] = 'ACTIVE';
      fake.need(table, item.id)[STATUS] = isBroken ? 'ERROR' : 'ACTIVE';
      if (!isBroken) apply();
    });
  }

  /** `complete` gives the members that Octavia adds, and may refuse. */
  function part(path, table, { complete, updated = (_sent) => ({}), removed = (_item) => {}, ...more }) {
    fake.on('PUT', `${V}${path}/:id`, ({ params, body, caller }) => {
      const item = fake.need(table, params.id, caller);
      change(table, item, 'UPDATE', () => Object.assign(item, updated(body[table]), body[table]));
      return { [table]: item };
    });
    fake.collection(V + path, table, {
      ...more,
      create(given) {
        const item = { name: '', description: '', tags: [], ...complete(given), ...given };
        change(table, item, 'CREATE');
        return item;
      },
      remove(item) {
        const hasParts = ['listener', 'pool'].some((one) => ids(one, 'loadbalancer_id', item.id).length > 0);
        refuseIf(hasParts, 400, `Cannot delete Load Balancer ${item.id} with children`);
        change(table, item, 'DELETE', () => (removed(item), fake.table(table).delete(item.id)));
        return false;
      },
    });
  }

  const under = (table, id) => ({ loadbalancer_id: fake.need(table, id).loadbalancer_id });
  const refuseTwin = (table, given, ...members) =>
    refuseIf(
      fake.all(table, (one) => members.every((key) => one[key] === given[key])).length > 0,
      409,
      `Duplicate ${table}`,
    );

  part('/loadbalancers', 'loadbalancer', {
    complete({ id, project_id, vip_subnet_id: subnet_id, vip_address }) {
      const { network_id, cidr } = fake.need('subnet', subnet_id, undefined, 400);
      const ip_address =
        vip_address ?? cidr.replace(/\d+\/\d+$/, String(200 + fake.table('loadbalancer').size));
      const port = fake.add('port', {
        project_id,
        network_id,
        name: `octavia-lb-${id}`,
        device_id: `lb-${id}`,
        device_owner: 'Octavia',
        security_groups: [],
        fixed_ips: [{ subnet_id, ip_address }],
      });
      return { vip_address: ip_address, vip_port_id: port.id, flavor_id: null };
    },
    removed: (item) => fake.table('port').delete(item.vip_port_id),
    view: (item) => ({ ...item, pools: ids('pool', 'loadbalancer_id', item.id) }),
  });
  part('/listeners', 'listener', {
    complete: (given) => (
      refuseTwin('listener', given, 'loadbalancer_id', 'protocol_port'),
      { default_pool_id: null }
    ),
    view: (item) => ({ ...item, loadbalancers: [{ id: item.loadbalancer_id }] }),
  });
  part('/pools', 'pool', {
    complete({ listener_id: listener }) {
      if (!listener) return { session_persistence: null };
      refuseTwin('pool', { listener_id: listener }, 'listener_id');
      return { session_persistence: null, ...under('listener', listener) };
    },
    view: (item) => ({
      ...item,
      loadbalancers: [{ id: item.loadbalancer_id }],
      listeners: item.listener_id ? [{ id: item.listener_id }] : ids('listener', 'default_pool_id', item.id),
      members: ids('member', 'pool_id', item.id),
      healthmonitor_id: ids('healthmonitor', 'pool_id', item.id)[0]?.id ?? null,
    }),
  });
  part('/pools/:pool_id/members', 'member', {
    under: 'pool_id',
    complete: (given) => (
      refuseTwin('member', given, 'pool_id', 'address', 'protocol_port'),
      under('pool', given.pool_id)
    ),
  });
  part('/healthmonitors', 'healthmonitor', {
    complete: (given) => (
      refuseTwin('healthmonitor', given, 'pool_id'),
      { url_path: '/', ...under('pool', given.pool_id) }
    ),
    view: (item) => ({ ...item, pools: [{ id: item.pool_id }] }),
  });
  part('/l7policies', 'l7policy', {
    many: 'l7policies',
    complete: (given) => under('listener', given.listener_id),
    updated: ({ action }) => (action ? { redirect_url: null, redirect_pool_id: null } : {}),
    view: (item) => ({
      ...item,
      position: Math.min(item.position ?? Infinity, ids('l7policy', 'listener_id', item.listener_id).length),
      rules: ids('rule', 'l7policy_id', item.id),
    }),
  });
  part('/l7policies/:l7policy_id/rules', 'rule', {
    under: 'l7policy_id',
    complete: (given) => under('l7policy', given.l7policy_id),
  });
}
