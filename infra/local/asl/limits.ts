// The quotas of Standard workflows.
import { Buffer } from 'node:buffer';
import type { Json } from '../../../shared/values/values.ts';
import { runtimeError, StatesError } from './errors.ts';

export const MAX_HISTORY_EVENTS = 25_000;
export const MAX_SECONDS = 99_999_999;
const MAX_PAYLOAD_BYTES = 256 * 1024;

export function checkExecutionName(name: string): void {
  if (!/^[\w-]{1,80}$/.test(name)) {
    throw new RangeError(`The execution name ${JSON.stringify(name)} is not 1 to 80 of A-Z a-z 0-9 - _`);
  }
}

export function withinLimit(text: string): string {
  if (Buffer.byteLength(text) > MAX_PAYLOAD_BYTES) {
    throw new StatesError('States.DataLimitExceeded', `A payload is over ${MAX_PAYLOAD_BYTES} bytes`);
  }
  return text;
}

/** The JSON text of a payload that is within the limit. */
export function payloadText(payload: unknown): string {
  return withinLimit(JSON.stringify(payload));
}

/** A payload as its receiver sees it, sharing nothing with the sender's. */
export function transmit(payload: unknown): Json {
  return JSON.parse(payloadText(payload)) as Json;
}

export function wholeSeconds(field: string, value: Json, least: number): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= least && value <= MAX_SECONDS) {
    return value;
  }
  throw runtimeError(
    `${field} needs a whole number from ${least} to ${MAX_SECONDS}, not ${JSON.stringify(value)}`,
  );
}
