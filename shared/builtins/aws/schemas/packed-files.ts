// What packed.ts gives, from two files beside the bundle, so that a function reads only the schemas that it uses.
import { closeSync, openSync, readFileSync, readSync } from 'node:fs';

export const SCHEMA_FILES = { index: 'aws-schemas.json', data: 'aws-schemas.bin' } as const;

/** Where a type's schema lies in the data. */
export type Extent = readonly [start: number, length: number];

let extents: ReadonlyMap<string, Extent> | undefined;

export function packedIndex(): ReadonlyMap<string, Extent> {
  return (extents ??= new Map(
    JSON.parse(readFileSync(new URL(SCHEMA_FILES.index, import.meta.url), 'utf8')) as [string, Extent][],
  ));
}

export function packedSchema(type: string): Uint8Array | undefined {
  const extent = packedIndex().get(type);
  if (!extent) return undefined;
  const [start, length] = extent;
  const bytes = new Uint8Array(length);
  const file = openSync(new URL(SCHEMA_FILES.data, import.meta.url), 'r');
  try {
    readSync(file, bytes, 0, length, start);
  } finally {
    closeSync(file);
  }
  return bytes;
}
