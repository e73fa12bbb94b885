// QoS policies with their rules, and the policies that share things with other projects.
import { attribute, LIVE } from '../rest/attributes.ts';
import type { OpenStackType } from '../rest/base-type.ts';
import { idOf } from '../rest/items.ts';
import {
  ADDRESS_SCOPE,
  kind,
  NETWORK,
  QOS_POLICY,
  SECURITY_GROUP,
  SUBNET_POOL,
  type Kind,
} from '../rest/kinds.ts';
import {
  among,
  DESCRIPTION,
  flag,
  IN_PLACE,
  integer,
  NAME,
  OWNER,
  reference,
  REQUIRED,
  text,
  within,
  type Fields,
} from '../rest/schema.ts';
import { neutronItem } from './common.ts';

export const qosPolicy = neutronItem({
  type: 'OS::Neutron::QoSPolicy',
  description: 'A set of rules for the bandwidth and the marking of traffic.',
  kind: QOS_POLICY,
  properties: {
    name: NAME,
    description: DESCRIPTION,
    shared: flag('Whether all projects can use it.', IN_PLACE, { default: false }),
    tenant_id: OWNER,
  },
  attributes: { rules: attribute('list', 'Its rules.', LIVE) },
});

function qosRule(name: string, one: string, description: string, properties: Fields): OpenStackType {
  return neutronItem({
    type: `OS::Neutron::QoS${name}Rule`,
    description,
    kind: kind('network', `${one}_rule`, ''),
    under: { property: 'policy', path: (id) => `${QOS_POLICY.path}/${id}/${one}_rules` },
    // A policy has one rule of a kind for each direction.
    mark: ['direction'],
    properties: {
      ...properties,
      policy: reference(QOS_POLICY, 'Its policy.', REQUIRED, { field: false }),
      tenant_id: OWNER,
    },
  });
}

const amount = (description: string) => integer(description, REQUIRED, IN_PLACE, within(0));
const direction = (...more: string[]) =>
  text('The traffic that it applies to.', IN_PLACE, among('egress', 'ingress', ...more), {
    default: 'egress',
  });

export const qosRules: readonly OpenStackType[] = [
  qosRule('BandwidthLimit', 'bandwidth_limit', 'Limits bandwidth.', {
    max_kbps: amount('The limit, in kilobits a second.'),
    max_burst_kbps: integer('The largest burst, in kilobits.', IN_PLACE, within(0), { default: 0n }),
    direction: direction(),
  }),
  qosRule('DscpMarking', 'dscp_marking', 'Marks packets.', {
    dscp_mark: integer('The mark.', REQUIRED, IN_PLACE, within(0, 56)),
  }),
  qosRule('MinimumBandwidth', 'minimum_bandwidth', 'Sets bandwidth aside.', {
    min_kbps: amount('The bandwidth, in kilobits a second.'),
    direction: direction(),
  }),
  qosRule('MinimumPacketRate', 'minimum_packet_rate', 'Sets a rate of packets aside.', {
    min_kpps: amount('The rate, in thousands of packets a second.'),
    direction: direction('any'),
  }),
];

const SHAREABLE: ReadonlyMap<unknown, Kind> = new Map([
  ['network', NETWORK],
  ['qos_policy', QOS_POLICY],
  ['security_group', SECURITY_GROUP],
  ['address_scope', ADDRESS_SCOPE],
  ['subnetpool', SUBNET_POOL],
]);

export const rbacPolicy = neutronItem({
  type: 'OS::Neutron::RBACPolicy',
  description: 'Lets another project use a network, or something else of this one.',
  kind: kind('network', 'rbac_policy', '/rbac-policies', { noun: 'RBAC policy' }),
  mark: ['object_id', 'action', 'target_tenant'],
  properties: {
    object_type: text(
      'What kind of thing is shared.',
      REQUIRED,
      among(...([...SHAREABLE.keys()] as string[])),
    ),
    object_id: text('Its name or ID.', REQUIRED),
    target_tenant: text('The ID of the other project, or * for all.', REQUIRED, IN_PLACE),
    action: text('What that project may do.', REQUIRED, among('access_as_shared', 'access_as_external')),
    tenant_id: OWNER,
  },
  async body(members, { cloud }) {
    const [shared, name] = [SHAREABLE.get(members['object_type']), members['object_id']];
    return shared && typeof name === 'string'
      ? { ...members, object_id: await idOf(cloud, shared, name) }
      : members;
  },
});
