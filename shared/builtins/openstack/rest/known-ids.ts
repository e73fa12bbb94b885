// What a resource names may be renamed, or get a namesake. The resource then still means the one that it found.
import { BadName } from '../client/errors.ts';
import { encodeBy } from './fields.ts';
import { idOf, type Data } from './items.ts';
import type { Job } from './job.ts';
import type { Kind } from './kinds.ts';
import type { Fields } from './schema.ts';

export async function idFor({ cloud, state }: Job<unknown>, kind: Kind, name: string): Promise<string> {
  const key = `${kind.noun} ${name}`;
  const known = (): Readonly<Record<string, string>> => (state['ids'] ?? {}) as Record<string, string>;
  try {
    const id = await idOf(cloud, kind, name);
    if (id !== name) state['ids'] = { ...known(), [key]: id };
    return id;
  } catch (error) {
    const id = error instanceof BadName ? known()[key] : undefined;
    if (id === undefined) throw error;
    return id;
  }
}

export function encodeFor(job: Job<unknown>, fields: Fields, properties: Data): Promise<Data> {
  return encodeBy(fields, properties, (kind, name) => idFor(job, kind, name));
}
