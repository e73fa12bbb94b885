import { timingSafeEqual } from 'node:crypto';

/** Compares in constant time. No token matches a missing one. */
export function isSameToken(expected: string | undefined, given: string): boolean {
  const [a, b] = [Buffer.from(expected ?? ''), Buffer.from(given)];
  return a.length > 0 && a.length === b.length && timingSafeEqual(a, b);
}
