// Storage that counts what DynamoDB and S3 would charge for, and can be made to wait or refuse.
import { itemBytes } from '../shared/adapters/table-limits.ts';
import type { Item, Objects, Table } from '../shared/store/ports.ts';

export interface Usage {
  readUnits: number;
  writeUnits: number;
  writes: number;
  bytesWritten: number;
  objectReads: number;
  objectWrites: number;
}

export function noUsage(): Usage {
  return { readUnits: 0, writeUnits: 0, writes: 0, bytesWritten: 0, objectReads: 0, objectWrites: 0 };
}

/** Called before each access to a partition, or to an object. */
export type Toll = (
  kind: 'read' | 'write' | 'object',
  partition: string,
  units: number,
) => Promise<void> | void;

const SET_BYTES = 400;

export function meteredTable(table: Table, usage: Usage, toll?: Toll): Table {
  const read = async (pk: string, items: readonly Item[]): Promise<void> => {
    const units = Math.max(1, Math.ceil(items.reduce((sum, item) => sum + itemBytes(item), 0) / 4096));
    usage.readUnits += units;
    await toll?.('read', pk, units);
  };
  const write = async (pk: string, bytes: number): Promise<void> => {
    const units = Math.max(1, Math.ceil(bytes / 1024));
    await toll?.('write', pk, units);
    usage.writes++;
    usage.writeUnits += units;
    usage.bytesWritten += bytes;
  };
  return {
    async get(key) {
      const item = await table.get(key);
      await read(key.pk, item ? [item] : []);
      return item;
    },
    async query(query) {
      const page = await table.query(query);
      await read(query.pk, page.items);
      return page;
    },
    flush: table.flush?.bind(table),
    put: (item, expected) => write(item.pk, itemBytes(item)).then(() => table.put(item, expected)),
    delete: (key, expected) => write(key.pk, 0).then(() => table.delete(key, expected)),
    addToSet: (key, member, expiresAt) =>
      write(key.pk, SET_BYTES).then(() => table.addToSet(key, member, expiresAt)),
  };
}

export function meteredObjects(objects: Objects, usage: Usage, toll?: Toll): Objects {
  return {
    async get(key) {
      usage.objectReads++;
      await toll?.('object', key, 1);
      return objects.get(key);
    },
    async put(key, content) {
      usage.objectWrites++;
      usage.bytesWritten += content.length;
      await toll?.('object', key, 1);
      return objects.put(key, content);
    },
    delete: (key) => objects.delete(key),
    list: (prefix) => objects.list(prefix),
  };
}
