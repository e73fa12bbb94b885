// The JSON Patch of an update. Cloud Control applies it to what it reads, which has defaults that the
// template does not set and lacks the write-only properties, so a plain difference of templates will not do.
import { isDeepStrictEqual } from 'node:util';
import type { Json, JsonObject } from '../../../plugin.ts';
import { fieldsOf } from '../common/compare.ts';
import { isObject, valueAt } from '../common/documents.ts';
import type { AwsSchema, Fields } from '../schemas/schema.ts';
import type { Sending } from './write-only.ts';

/** It has no value, so that it is small enough to keep and holds no secret. */
export interface Edit extends JsonObject {
  readonly op: 'add' | 'replace' | 'remove';
  readonly path: string;
}

interface Versions {
  readonly previous: Json | undefined;
  readonly wanted: Json | undefined;
  readonly real: Json | undefined;
}

function keysOf(json: Json | undefined): string[] {
  return isObject(json) ? Object.keys(json) : [];
}

export function editsFor(schema: AwsSchema, versions: Versions, { repeated }: Sending): Edit[] {
  const isRepeated = (path: string): boolean =>
    repeated.some((other) => `${path}/`.startsWith(`${other}/`) || other.startsWith(`${path}/`));
  const within = (fields: Fields, prefix: string): Edit[] => {
    const keys = [versions.previous, versions.wanted].flatMap((json) =>
      keysOf(prefix ? valueAt(json, prefix.slice(0, -1)) : json),
    );
    return [...new Set(keys)].flatMap((key): Edit[] => {
      const path = prefix + key;
      if (schema.createOnly.includes(path)) return [];
      const [previous, wanted, real] = [versions.previous, versions.wanted, versions.real].map(
        (json) => valueAt(json, path) ?? undefined,
      );
      if (wanted === undefined)
        return previous === undefined || real === undefined ? [] : [{ op: 'remove', path }];
      const inner = fieldsOf(schema, fields[key]?.shape);
      if (inner && isObject(wanted) && isObject(real)) return within(inner, `${path}/`);
      if (isDeepStrictEqual(previous, wanted) && !isRepeated(path)) return [];
      return [{ op: real === undefined ? 'add' : 'replace', path }];
    });
  };
  return within(schema.properties, '');
}

/** `json` is what lies at `path`. */
export function without(paths: readonly string[], json: Json | undefined, path: string): Json | undefined {
  if (paths.includes(path)) return undefined;
  if (!isObject(json)) return json;
  return Object.fromEntries(
    Object.entries(json).map(([key, value]) => [key, without(paths, value, `${path}/${key}`)]),
  );
}

/** Paths are made of the schema's names, which need no escaping. */
export function patchDocument(
  schema: AwsSchema,
  edits: readonly Edit[],
  wanted: JsonObject,
  { withheld }: Sending,
): string {
  // Cloud Control refuses a create-only value that it could not read back, even an unchanged one.
  const unsent = [...schema.createOnly, ...withheld];
  return JSON.stringify(
    edits.map(({ op, path }) => ({
      op,
      path: `/${path}`,
      value: op === 'remove' ? undefined : without(unsent, valueAt(wanted, path), path),
    })),
  );
}
