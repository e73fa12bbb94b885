// Whether what AWS reports is what the template asked for. AWS reorders lists, adds defaults, turns
// numbers into text and rewrites policies, and none of that is drift.
import { createHash } from 'node:crypto';
import { declared, fromJs, type Json, type JsonObject, type Value } from '../../../plugin.ts';
import type { AwsSchema, Fields, Shape } from '../schemas/schema.ts';
import { isArray, isObject } from './documents.ts';

type Maybe = Json | undefined;

export function fieldsOf(schema: AwsSchema, shape: Shape | undefined): Fields | undefined {
  return typeof shape === 'object' && 'structure' in shape ? schema.structures[shape.structure] : undefined;
}

/** What a service may leave out of its answer. */
function isBlank(json: Maybe): boolean {
  if (isArray(json) || isObject(json)) return Object.values(json).every(isBlank);
  return !json;
}

/** The same text for documents that differ only in order, in quoting, or in `[x]` for `x`. */
export function canonical(json: Maybe): string {
  if (isArray(json)) return json.length === 1 ? canonical(json[0]) : `[${json.map(canonical).sort().join()}]`;
  if (isObject(json)) {
    const members = Object.entries(json).filter(([, value]) => value !== undefined && value !== null);
    const texts = members.map(([key, value]) => `${JSON.stringify(key)}:${canonical(value)}`);
    return `{${texts.sort().join()}}`;
  }
  // IAM writes an account as its root user's ARN.
  return JSON.stringify(String(json).replace(/^arn:[\w-]+:iam::(\d{12}):root$/, '$1'));
}

export function digestOf(json: Maybe): string {
  return createHash('sha256').update(canonical(json)).digest('base64url').slice(0, 16);
}

export function parsed(json: Maybe): Maybe {
  if (typeof json !== 'string' || !/^\s*[[{]/.test(json)) return json;
  try {
    return JSON.parse(json) as Json;
  } catch {
    return json;
  }
}

class Comparison {
  constructor(
    private readonly schema: AwsSchema,
    /** Paths that cannot be read, or cannot change. */
    private readonly unseen: ReadonlySet<string>,
  ) {}

  matches(shape: Shape | undefined, wanted: Maybe, real: Maybe, path: string): boolean {
    if (wanted === undefined || wanted === null || this.unseen.has(path)) return true;
    const fields = fieldsOf(this.schema, shape);
    if (fields && isObject(wanted)) {
      return Object.entries(wanted).every(([key, value]) =>
        this.matches(fields[key]?.shape, value, isObject(real) ? real[key] : undefined, `${path}/${key}`),
      );
    }
    if (real === undefined || real === null) return isBlank(wanted);
    if (isArray(wanted) && isArray(real) && typeof shape === 'object' && 'list' in shape)
      return this.canPair(shape.list, wanted, real, `${path}/*`);
    return shape === 'json'
      ? canonical(parsed(wanted)) === canonical(parsed(real))
      : canonical(wanted) === canonical(real);
  }

  /** An item that says little can match several, so one that is taken may have to be given back. */
  private canPair(shape: Shape, wanted: readonly Json[], real: readonly Json[], path: string): boolean {
    const takenBy = new Map<number, number>();
    const place = (item: number, tried: Set<number>): boolean =>
      real.some((candidate, slot) => {
        if (tried.has(slot) || !this.matches(shape, wanted[item], candidate, path)) return false;
        tried.add(slot);
        const holder = takenBy.get(slot);
        if (holder !== undefined && !place(holder, tried)) return false;
        takenBy.set(slot, item);
        return true;
      });
    return wanted.length === real.length && wanted.every((_, item) => place(item, new Set()));
  }

  /** The wanted value with the parts that differ replaced by the real ones. */
  corrected(shape: Shape | undefined, wanted: Maybe, real: Maybe, path: string): Maybe {
    if (this.matches(shape, wanted, real, path)) return wanted;
    const fields = fieldsOf(this.schema, shape);
    if (!fields || !isObject(wanted) || !isObject(real)) return shape === 'json' ? parsed(real) : real;
    return Object.fromEntries(
      Object.entries(wanted).map(([key, value]) => [
        key,
        this.corrected(fields[key]?.shape, value, real[key], `${path}/${key}`),
      ]),
    );
  }
}

/**
 * The real value of each property that the template sets and that is not as it says. A create-only
 * value cannot have changed, so a difference in one is only the service's way of writing it.
 */
export function differences(
  schema: AwsSchema,
  wanted: JsonObject,
  real: JsonObject,
  writeOnly = schema.writeOnly,
): Record<string, Value> {
  const comparison = new Comparison(schema, new Set([...writeOnly, ...schema.createOnly]));
  const found = Object.entries(wanted).flatMap(([name, value]) => {
    const shape = declared(schema.properties, name)?.shape;
    if (name === schema.tags?.property || comparison.matches(shape, value, real[name], name)) return [];
    return [[name, fromJs(comparison.corrected(shape, value, real[name], name))] as const];
  });
  return Object.fromEntries(found);
}
