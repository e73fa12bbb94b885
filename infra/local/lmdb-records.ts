// How the table lies in LMDB. Homes of every earlier release hold these bytes: add tags, never change one.
import { Buffer } from 'node:buffer';
import { createHash } from 'node:crypto';
import type { RootDatabase } from 'lmdb';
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

export type Database = RootDatabase<Stored, Buffer>;

const HEADER_BYTES = 12;

/** No UTF-8 text holds this byte. What follows it in a body is the bytes of base64 text, which most of a table is. */
const BASE64_FOLLOWS = 0xff;
/** The format's version, and a blob's time. They stay text, so that an older release can name the version. */
const BEFORE_BASE64 = /^(?:\d+:){1,2}(?=[A-Za-z\d+/]{4})/;

function writeBody(body: string, target: Buffer, start: number): number {
  const [head] = BEFORE_BASE64.exec(body) ?? [];
  if (head) {
    const text = body.slice(head.length);
    const first = target.writeUInt8(BASE64_FOLLOWS, start + target.write(head, start));
    const end = first + target.write(text, first, 'base64');
    if (target.toString('base64', first, end) === text) return end;
  }
  return start + target.write(body, start);
}

function readBody(value: Buffer, start: number): string {
  const tag = value.indexOf(BASE64_FOLLOWS, start);
  return tag < 0
    ? value.toString('utf8', start)
    : value.toString('utf8', start, tag) + value.toString('base64', tag + 1);
}

/** At most. */
export function valueBytes({ revision, body }: Stored): number {
  return HEADER_BYTES + Buffer.byteLength(revision) + Buffer.byteLength(body);
}

/** Expiry time (infinity for none), length of the revision, revision, body. Gives the offset of its end. */
export function writeValue(
  { revision, body, expiresAt = Infinity }: Stored,
  target: Buffer,
  start: number,
): number {
  const revisionBytes = target.write(revision, start + HEADER_BYTES);
  const bodyStart =
    target.writeUInt32BE(revisionBytes, target.writeDoubleBE(expiresAt, start)) + revisionBytes;
  return writeBody(body, target, bodyStart);
}

/** It keeps no part of `bytes`, so LMDB lends its own buffer and makes no copy. */
export function decodeValue(bytes: Uint8Array): Stored {
  const value = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const bodyStart = HEADER_BYTES + value.readUInt32BE(8);
  const revision = value.toString('utf8', HEADER_BYTES, bodyStart);
  const body = readBody(value, bodyStart);
  const expiresAt = value.readDoubleBE();
  return expiresAt === Infinity ? { revision, body } : { revision, body, expiresAt };
}
