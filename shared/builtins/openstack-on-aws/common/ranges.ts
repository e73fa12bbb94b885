// IPv4 addresses as numbers, and what AWS allows of a subnet's range.
import ipaddr from 'ipaddr.js';

/** The first and last address. */
export type Range = readonly [first: number, last: number];

export const [WIDEST, NARROWEST] = [16, 28];
const RESERVED_AT_START = 4;

export function isAddress(text: string): boolean {
  return ipaddr.IPv4.isValidFourPartDecimal(text);
}

export function numberOf(address: string): number {
  if (!isAddress(address)) throw new Error(`"${address}" is not an IPv4 address`);
  return ipaddr.IPv4.parse(address).octets.reduce((sum, octet) => sum * 256 + octet, 0);
}

export function addressOf(number: number): string {
  return ipaddr.IPv4.parse(String(number)).toString();
}

export function prefixLength(cidr: string): number {
  return Number(cidr.split('/')[1] ?? 32);
}

export function isIpv4Cidr(text: string): boolean {
  return isAddress(text.split('/')[0] ?? '') && ipaddr.IPv4.isValidCIDR(text);
}

export function rangeOf(cidr: string): Range {
  const size = 2 ** (32 - prefixLength(cidr));
  const first = Math.floor(numberOf(cidr.split('/')[0] ?? '') / size) * size;
  return [first, first + size - 1];
}

export function holds(cidr: string, inner: string): boolean {
  const [[first, last], [from, to]] = [rangeOf(cidr), rangeOf(inner)];
  return first <= from && to <= last;
}

export function usableRange(cidr: string): Range {
  const [first, last] = rangeOf(cidr);
  return [first + RESERVED_AT_START, last - 1];
}

/** Where AWS puts a subnet's router. */
export function gatewayOf(cidr: string): string {
  return addressOf(rangeOf(cidr)[0] + 1);
}

/** The range as a VPC can have it. One that is too wide is narrowed around `near`. */
export function vpcCidr(cidr: string, near?: string): string {
  const length = Math.max(prefixLength(cidr), WIDEST);
  const anchor = near !== undefined && isAddress(near) && holds(cidr, near) ? near : cidr.split('/')[0];
  return `${addressOf(rangeOf(`${anchor}/${length}`)[0])}/${length}`;
}

/** The lowest address of the pools that AWS lets an interface have, and that is not taken. */
export function firstFree(
  cidr: string,
  pools: readonly Range[],
  taken: ReadonlySet<string>,
): string | undefined {
  const [lowest, highest] = usableRange(cidr);
  for (const [first, last] of pools.length > 0 ? pools : [[lowest, highest]])
    for (let number = Math.max(first, lowest); number <= Math.min(last, highest); number++)
      if (!taken.has(addressOf(number))) return addressOf(number);
  return undefined;
}
