// The rules of a security group, and when two of them are one.
import { canonical } from '../rest/fields.ts';
import { among, integer, shaped, text, within, type Fields } from '../rest/schema.ts';

export type Rule = {
  readonly direction: string;
  readonly ethertype: string;
  readonly protocol?: string | null;
  readonly port_range_min?: number | null;
  readonly port_range_max?: number | null;
  readonly remote_ip_prefix?: string | null;
  readonly remote_group_id?: string | null;
  readonly remote_address_group_id?: string | null;
};

export const RULE: Fields = {
  direction: text('Whether it lets traffic in or out.', among('ingress', 'egress'), { default: 'ingress' }),
  ethertype: text('The version of IP.', among('IPv4', 'IPv6'), { default: 'IPv4' }),
  protocol: text('A name such as tcp, or a number. By default any.'),
  port_range_min: integer('The first port, or an ICMP type.', within(0, 65_535)),
  port_range_max: integer('The last port, or an ICMP code.', within(0, 65_535)),
  remote_ip_prefix: text('The range at the other end. By default anywhere.', shaped('net_cidr')),
};

/** What a new group has. */
export const ALL_EGRESS: readonly Rule[] = ['IPv4', 'IPv6'].map((ethertype) => ({
  direction: 'egress',
  ethertype,
}));

const PROTOCOLS: ReadonlyMap<string, string> = new Map([
  ['1', 'icmp'],
  ['6', 'tcp'],
  ['17', 'udp'],
  ['58', 'icmp'],
  ['icmpv6', 'icmp'],
  ['ipv6-icmp', 'icmp'],
]);

/** Neutron refuses a rule as a duplicate when this is the same. */
export function ruleKey(rule: Rule): string {
  const given = rule.protocol?.toLowerCase() ?? '';
  const protocol = PROTOCOLS.get(given) ?? given;
  const [first = null, last = null] = [rule.port_range_min, rule.port_range_max];
  const ports = first === 1 && last === 65_535 ? [null, null] : [first, last];
  const range = canonical(rule.remote_ip_prefix ?? '').replace(/^(?:0\.0\.0\.0|::)\/0$/, '');
  const groups = [rule.remote_group_id ?? '', rule.remote_address_group_id ?? ''];
  return JSON.stringify([rule.direction, rule.ethertype, protocol, ports, range, groups]);
}
