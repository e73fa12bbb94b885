// DynamoDB's limits. Every table checks them here, so that what works on a laptop works on AWS.
import { Buffer } from 'node:buffer';
import { compareText } from '../values/text.ts';
import type { Item, ItemKey, Page, Query } from '../store/ports.ts';

export const TABLE_LIMITS = {
  partitionKeyBytes: 2048,
  sortKeyBytes: 1024,
  itemBytes: 400 * 1024,
  pageBytes: 1024 * 1024,
} as const;

/** A call that no table accepts. Repeating it cannot help. */
export class TableLimitError extends Error {
  override readonly name = 'TableLimitError';
}

// Attribute names count, and a number takes at most 21 bytes.
const EXPIRY_BYTES = 'expiresAt'.length + 21;
const ITEM_NAME_BYTES = 'pk'.length + 'sk'.length + 'revision'.length + 'body'.length;
const SET_NAME_BYTES = 'pk'.length + 'sk'.length + 'members'.length;

/** What one UTF-16 unit can take. Text that would fit even so need not be measured. */
const MOST_BYTES_IN_A_UNIT = 3;
/** Beside the longest keys. */
const SURE_TO_FIT = TABLE_LIMITS.itemBytes / 2;

function checkUnicode(what: string, text: string): void {
  if (!text.isWellFormed()) throw new TableLimitError(`${what} is not valid Unicode`);
}

function checkText(what: string, text: string, maxBytes: number): void {
  if (text === '' || (text.length * MOST_BYTES_IN_A_UNIT > maxBytes && Buffer.byteLength(text) > maxBytes))
    throw new TableLimitError(`${what} must have 1 to ${maxBytes} bytes, not ${Buffer.byteLength(text)}`);
  checkUnicode(what, text);
}

function checkExpiry(expiresAt: number): void {
  if (!Number.isSafeInteger(expiresAt)) {
    throw new TableLimitError(`An expiry time must be whole seconds, not ${expiresAt}`);
  }
}

export function oversized(key: ItemKey): TableLimitError {
  return new TableLimitError(`The item ${key.pk} ${key.sk} is over ${TABLE_LIMITS.itemBytes} bytes`);
}

export function itemBytes(item: Item): number {
  const expiry = item.expiresAt === undefined ? 0 : EXPIRY_BYTES;
  return (
    ITEM_NAME_BYTES +
    expiry +
    Buffer.byteLength(item.pk + item.sk + item.revision) +
    Buffer.byteLength(item.body)
  );
}

export function checkKey(key: ItemKey): void {
  checkText('A partition key', key.pk, TABLE_LIMITS.partitionKeyBytes);
  checkText('A sort key', key.sk, TABLE_LIMITS.sortKeyBytes);
}

export function checkItem(item: Item): void {
  checkKey(item);
  const mayBeLarge = (item.revision.length + item.body.length) * MOST_BYTES_IN_A_UNIT > SURE_TO_FIT;
  if (mayBeLarge && itemBytes(item) > TABLE_LIMITS.itemBytes) throw oversized(item);
  checkUnicode('A revision', item.revision);
  checkUnicode('A body', item.body);
  if (item.expiresAt !== undefined) checkExpiry(item.expiresAt);
}

export function checkSetAddition(key: ItemKey, member: string, expiresAt: number): void {
  checkKey(key);
  checkText('A member of a set', member, TABLE_LIMITS.itemBytes);
  checkExpiry(expiresAt);
}

/** The members that a set has after an addition. */
export function withMember(key: ItemKey, members: readonly string[], member: string): readonly string[] {
  if (members.includes(member)) return members;
  const grown = [...members, member];
  const bytes = SET_NAME_BYTES + EXPIRY_BYTES + Buffer.byteLength(key.pk + key.sk + grown.join(''));
  if (bytes > TABLE_LIMITS.itemBytes) throw oversized(key);
  return grown;
}

/** A query whose `after`, if any, starts with its prefix. DynamoDB refuses any other. */
export interface Range {
  readonly pk: string;
  readonly prefix: string;
  readonly after: string | undefined;
  readonly descending: boolean;
  readonly limit: number;
}

/** Checks a query; `undefined` if it starts past everything that it could match. */
export function rangeOf(query: Query): Range | undefined {
  const { pk, prefix = '', after, descending = false, limit = Infinity } = query;
  checkText('A partition key', pk, TABLE_LIMITS.partitionKeyBytes);
  if (prefix) checkText('A prefix', prefix, TABLE_LIMITS.sortKeyBytes);
  if (after) checkText('A sort key', after, TABLE_LIMITS.sortKeyBytes);
  if (limit < 1 || !(Number.isInteger(limit) || limit === Infinity)) {
    throw new TableLimitError(`A limit must be a positive whole number, not ${limit}`);
  }
  const range = { pk, prefix, after, descending, limit };
  if (after === undefined || (after !== '' && after.startsWith(prefix))) return range;
  const belowAll = compareText(after, prefix) <= 0;
  return belowAll === descending ? undefined : { ...range, after: undefined };
}

/** Cuts a page from items that are in the order of the query. It reads no further than it must. */
export function takePage(matches: Iterable<Item>, limit: number): Page {
  const items: Item[] = [];
  let bytes = 0;
  for (const item of matches) {
    bytes += itemBytes(item);
    if (bytes > TABLE_LIMITS.pageBytes) return { items, next: items.at(-1)?.sk };
    if (items.push(item) === limit) return { items, next: item.sk };
  }
  return { items };
}
