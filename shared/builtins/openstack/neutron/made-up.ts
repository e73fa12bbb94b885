// Addresses for a simulated stack.
import ipaddr from 'ipaddr.js';
import type { Json } from '../../../plugin.ts';

function bytesOf(id: string, count: number): number[] {
  const hex = id.replace(/[^\da-f]/g, '').padStart(2 * count, '0');
  return [...Buffer.from(hex.slice(-2 * count), 'hex')];
}

export function privateAddress(id: string): string {
  return [10, ...bytesOf(id, 3)].join('.');
}

/** From the range that is set aside for tests of networks. */
export function publicAddress(id: string): string {
  return [198, 18, ...bytesOf(id, 2)].join('.');
}

export function macAddress(id: string): string {
  return ['fa:16:3e', ...bytesOf(id, 3).map((byte) => byte.toString(16).padStart(2, '0'))].join(':');
}

export function firstAddress(cidr: Json): string | null {
  if (typeof cidr !== 'string' || !ipaddr.isValidCIDR(cidr)) return null;
  const bytes = ipaddr.parseCIDR(cidr)[0].toByteArray();
  return ipaddr.fromByteArray(bytes.with(-1, (bytes.at(-1) ?? 0) | 1)).toString();
}
