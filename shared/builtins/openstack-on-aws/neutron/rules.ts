// Security group rules, from Neutron's words to EC2's.
import type { IpPermission } from '@aws-sdk/client-ec2';
import ipaddr from 'ipaddr.js';
import { canonicalCidr } from '../../aws/direct/ec2/cidr.ts';
import { holds } from '../common/ranges.ts';

/** With one peer: a range or a group. */
export interface Rule {
  readonly egress: boolean;
  readonly protocol: string;
  readonly from?: number;
  readonly to?: number;
  readonly cidr?: string;
  readonly group?: string;
}

export interface NeutronRule {
  readonly direction?: string;
  readonly ethertype?: string;
  readonly protocol?: string;
  readonly port_range_min?: number;
  readonly port_range_max?: number;
  readonly remote_ip_prefix?: string;
}

export const ANYWHERE = '0.0.0.0/0';
export const ALL = '-1';
export const ALL_OUT: Rule = { egress: true, protocol: ALL, cidr: ANYWHERE };
export const ALL_IN: Rule = { ...ALL_OUT, egress: false };

const PRIVATE_RANGES = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16'];

const NUMBERS: ReadonlyMap<string, string> = new Map(
  (
    'any:-1 0:-1 1:icmp 6:tcp 17:udp 58:icmpv6 ipv6-icmp:icmpv6 ah:51 dccp:33 egp:8 esp:50 gre:47 igmp:2 ipip:4 ' +
    'ipv6-encap:41 ipv6-frag:44 ipv6-nonxt:59 ipv6-opts:60 ipv6-route:43 ospf:89 pgm:113 rsvp:46 sctp:132 ' +
    'udplite:136 vrrp:112'
  )
    .split(' ')
    .map((pair) => pair.split(':') as [string, string]),
);

function protocolOf(given = ALL): string {
  const protocol = NUMBERS.get(given.toLowerCase()) ?? given.toLowerCase();
  if (/^(?:tcp|udp|icmp|icmpv6|-1)$/.test(protocol) || (/^\d+$/.test(protocol) && Number(protocol) <= 255))
    return protocol;
  throw new Error(`"${given}" is not an IP protocol`);
}

function portsOf(
  protocol: string,
  { port_range_min: min, port_range_max: max }: NeutronRule,
): Pick<Rule, 'from' | 'to'> {
  if (protocol.startsWith('icmp')) return { from: min ?? -1, to: max ?? -1 };
  if (min === undefined && max === undefined)
    return protocol === 'tcp' || protocol === 'udp' ? { from: 0, to: 65535 } : {};
  if (protocol !== 'tcp' && protocol !== 'udp')
    throw new Error('AWS filters only tcp and udp by port, and would open every port of this protocol');
  if (min === undefined || max === undefined || min > max)
    throw new Error('A range of ports needs a port_range_min, and a port_range_max that is no lower');
  return { from: min, to: max };
}

function peerOf({ remote_ip_prefix: prefix, ethertype }: NeutronRule): string {
  const isSix = ethertype === 'IPv6';
  if (prefix === undefined) return isSix ? '::/0' : ANYWHERE;
  const cidr = prefix.includes('/') ? prefix : `${prefix}/${isSix ? 128 : 32}`;
  if (!(isSix ? ipaddr.IPv6 : ipaddr.IPv4).isValidCIDR(cidr))
    throw new Error(`"${prefix}" is not an ${ethertype ?? 'IPv4'} range`);
  return canonicalCidr(cidr);
}

/** Throws for a rule that AWS could only apply more widely. */
export function ruleOf(given: NeutronRule, group?: string): Rule[] {
  if (group !== undefined && given.remote_ip_prefix !== undefined)
    throw new Error('A rule has a remote group or a remote_ip_prefix, not both');
  const protocol = protocolOf(given.protocol);
  const rule = { egress: given.direction === 'egress', protocol, ...portsOf(protocol, given) };
  if (group === undefined) return [{ ...rule, cidr: peerOf(given) }];
  // EC2 would apply it to IPv4 too.
  return given.ethertype === 'IPv6' ? [] : [{ ...rule, group }];
}

/** Narrows an inbound rule to sources that are not on the internet. `near` are the ranges of its VPC and its peers. */
export function closed(rule: Rule, near: readonly string[]): Rule[] {
  const { egress, cidr } = rule;
  if (egress || cidr === undefined) return [rule];
  if (cidr.includes(':')) return [];
  const more = near.filter((range) => !PRIVATE_RANGES.some((outer) => holds(outer, range)));
  const inside = [...PRIVATE_RANGES, ...more];
  if (inside.some((range) => holds(range, cidr))) return [rule];
  return inside.filter((range) => holds(cidr, range)).map((range) => ({ ...rule, cidr: range }));
}

export const admitsInternet = (rule: Rule, near: readonly string[]): boolean =>
  closed(rule, near)[0] !== rule;

/** A load balancer's address, and the UDP ports of its members. */
export interface Relay {
  readonly address: string;
  readonly ports: readonly number[];
}

/** UDP comes from Octavia's address, but on AWS from the client's. Naming the balancer's group lets it in. */
export function relayed(rules: readonly Rule[], { address, ports }: Relay, group: string): Rule[] {
  const admits =
    (port: number) =>
    ({ egress, protocol, from = 0, to = 65535, cidr }: Rule) =>
      !egress &&
      (protocol === ALL || (protocol === 'udp' && from <= port && port <= to)) &&
      cidr !== undefined &&
      !cidr.includes(':') &&
      holds(cidr, address);
  return ports
    .filter((port) => rules.some(admits(port)))
    .map((port) => ({ egress: false, protocol: 'udp', from: port, to: port, group }));
}

export function ruleText({ egress, protocol, from = -1, to, cidr, group }: Rule): string {
  const ports = from < 0 || protocol === ALL ? '' : from === to ? ` ${from}` : ` ${from}-${to}`;
  return `${protocol === ALL ? 'everything' : protocol}${ports} ${egress ? 'to' : 'from'} ${cidr ?? group}`;
}

export function keyOf({ egress, protocol, from, to, cidr, group }: Rule): string {
  const ports = /^(?:tcp|udp|icmp)/.test(protocol) ? [from, to] : [];
  return [egress, protocol, ...ports, cidr ?? group].join(' ');
}

export function rulesIn(permissions: readonly IpPermission[] = [], egress: boolean): Rule[] {
  return permissions.flatMap(
    ({ IpProtocol, FromPort: from, ToPort: to, IpRanges = [], Ipv6Ranges = [], UserIdGroupPairs = [] }) => {
      const rule = { egress, protocol: protocolOf(IpProtocol), from, to };
      return [
        ...IpRanges.map(({ CidrIp }) => ({ ...rule, cidr: CidrIp })),
        ...Ipv6Ranges.map(({ CidrIpv6 }) => ({ ...rule, cidr: CidrIpv6 })),
        ...UserIdGroupPairs.map(({ GroupId }) => ({ ...rule, group: GroupId })),
      ];
    },
  );
}

export function permissionOf({ protocol, from, to, cidr, group }: Rule): IpPermission {
  const traffic = { IpProtocol: protocol, FromPort: from, ToPort: to };
  if (cidr === undefined) return { ...traffic, UserIdGroupPairs: [{ GroupId: group }] };
  return cidr.includes(':')
    ? { ...traffic, Ipv6Ranges: [{ CidrIpv6: cidr }] }
    : { ...traffic, IpRanges: [{ CidrIp: cidr }] };
}
