// How the table lies in LMDB. Homes of every earlier release hold these bytes: add tags, never change one.
import { Buffer } from 'node:buffer';
import { createHash } from 'node:crypto';
import { TABLE_LIMITS } from '../../shared/adapters/table-limits.ts';

export const ITEM = 1;
export const SET = 2;
export type Kind = typeof ITEM | typeof SET;

const LMDB_KEY_BYTES = 1978;
/** What is left beside the kind, the length, the longest sort key and the byte that ends a range. */
const LONGEST_PLAIN_PARTITION = LMDB_KEY_BYTES - 3 - TABLE_LIMITS.sortKeyBytes - 1;

/** Kind, length of the partition, partition, sort key. A long partition has length 0 and is hashed. */
export function encodeKey(kind: Kind, pk: string, sk: string): Buffer {
  const length = Buffer.byteLength(pk);
  if (length > LONGEST_PLAIN_PARTITION) {
    return Buffer.concat([Buffer.of(kind, 0, 0), createHash('sha256').update(pk).digest(), Buffer.from(sk)]);
  }
  const key = Buffer.from(`...${pk}${sk}`);
  key.writeUInt16BE(length, key.writeUInt8(kind));
  return key;
}

/** A set has its members as a JSON list in `body`. */
export interface Stored {
  readonly revision: string;
  readonly body: string;
  readonly expiresAt?: number;
}

const HEADER_BYTES = 12;

/** Expiry time (infinity for none), length of the revision, revision, body. */
export function encodeValue({ revision, body, expiresAt = Infinity }: Stored): Buffer {
  const revisionBytes = Buffer.byteLength(revision);
  const value = Buffer.allocUnsafe(HEADER_BYTES + revisionBytes + Buffer.byteLength(body));
  value.writeUInt32BE(revisionBytes, value.writeDoubleBE(expiresAt));
  value.write(revision, HEADER_BYTES);
  value.write(body, HEADER_BYTES + revisionBytes);
  return value;
}

export function expiryOf(value: Buffer): number {
  return value.readDoubleBE();
}

export function decodeValue(value: Buffer): Stored {
  const bodyStart = HEADER_BYTES + value.readUInt32BE(8);
  const stored = {
    revision: value.toString('utf8', HEADER_BYTES, bodyStart),
    body: value.toString('utf8', bodyStart),
  };
  const expiresAt = expiryOf(value);
  return expiresAt === Infinity ? stored : { ...stored, expiresAt };
}
