// What an error that a plugin throws means.
import { flagOf } from '../values/thrown.ts';
import type { CloudPlugin, ErrorKind } from './cloud.ts';

const LOST_CONNECTION = new Set<unknown>([
  'ECONNRESET',
  'ECONNREFUSED',
  'EPIPE',
  'ETIMEDOUT',
  'EAI_AGAIN',
  'EHOSTUNREACH',
  'ENETUNREACH',
]);

export function errorKind(error: unknown, clouds: Iterable<CloudPlugin>): ErrorKind | undefined {
  const isLost = [error, flagOf(error, 'cause')].some((source) =>
    LOST_CONNECTION.has(flagOf(source, 'code')),
  );
  const kinds = [...clouds].map((cloud) => cloud.classify?.(error));
  if (isLost || flagOf(error, 'retryable') === true || kinds.includes('retry')) return 'retry';
  return (['gone', 'replace'] as const).find((kind) => flagOf(error, kind) === true || kinds.includes(kind));
}
