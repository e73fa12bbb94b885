import type { Json } from '../../../plugin.ts';
import type { Reply } from './http.ts';

const LONGEST_MESSAGE = 1000;
/** Where the services put their words, nearest first. */
const MESSAGE_KEYS = ['message', 'faultstring', 'description', 'detail', 'title'];

function memberOf(body: Json | undefined, keys: readonly string[], depth = 2): string | undefined {
  if (typeof body !== 'object' || body === null) return undefined;
  const members = new Map<string, Json | undefined>(Object.entries(body));
  const inner = depth > 0 ? [...members.values()].map((one) => memberOf(one, keys, depth - 1)) : [];
  return [...inner, ...keys.map((key) => members.get(key))].find(
    (text): text is string => typeof text === 'string' && text !== '',
  );
}

/** A service has answered, and not with success. */
export class ApiError extends Error {
  readonly status: number;
  /** Neutron's name for it, such as `PortInUse`. */
  readonly kind: string;
  /** In seconds, if it asked to be left alone. */
  readonly retryAfter: number | undefined;
  /** The engine calls the action again. */
  readonly retryable: boolean;

  constructor(service: string, { status, headers, body, text }: Reply, now: number) {
    const words = memberOf(body, MESSAGE_KEYS)?.replace(/<br ?\/?>/g, ' ') ?? text.replace(/<[^>]*>/g, ' ');
    super(`${service} answered ${status}: ${words.replace(/\s+/g, ' ').trim().slice(0, LONGEST_MESSAGE)}`);
    this.status = status;
    this.kind = memberOf(body, ['type']) ?? '';
    const asked = headers['retry-after'] ?? '';
    const seconds = /^\d+$/.test(asked) ? Number(asked) : (Date.parse(asked) - now) / 1000;
    this.retryAfter = Number.isNaN(seconds) ? undefined : Math.max(0, seconds);
    this.retryable = [408, 429, 498, 500, 502, 503, 504].includes(status);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** For `catch`: gives `undefined` for what is not there. */
export function unlessMissing(error: unknown): undefined {
  if (!hasStatus(error, 404, 410)) throw error;
  return undefined;
}

/** Too many requests were waiting their turn, so this one was never sent. */
export class Congested extends Error {
  readonly retryable = true;
}

/** A name leads to nothing, or to more than one thing. */
export class BadName extends Error {
  constructor(
    noun: string,
    name: string,
    /** It follows the name. */
    readonly phrase: string,
    readonly matches: number,
  ) {
    super(`The ${noun} ${JSON.stringify(name)} ${phrase}`);
  }
}

/** For `catch`: gives `undefined` for a name that leads to no one thing. */
export function unlessBadName(error: unknown): undefined {
  if (!(error instanceof BadName)) throw error;
  return undefined;
}

/** The resource no longer exists, so the next update makes it again. */
export function gone(noun: string, id: string): Error {
  return Object.assign(new Error(`The ${noun} ${id} does not exist`), { gone: true });
}
