/**
 * What templates compute with. An integer is a `bigint` and a float is a `number`, so `1` and `1.0` stay
 * apart and no digit is lost. A map is a `Map`, so it keeps its order and takes any key.
 */
export type Value = Scalar | readonly Value[] | ValueMap;
export type Scalar = null | boolean | string | bigint | number;
export type ValueMap = ReadonlyMap<string, Value>;

/** Stands for a value that is not known yet, such as an attribute of a resource still to be created. */
export const UNKNOWN: unique symbol = Symbol.for('calor.unknown');
export type Unknown = typeof UNKNOWN;

/** A value with `UNKNOWN` in any number of places. */
export type PartialValue = Scalar | Unknown | readonly PartialValue[] | PartialMap;
export type PartialMap = ReadonlyMap<string, PartialValue>;

/** What a secret is shown as. */
export const MASK = '******';

/** Every stack shares it, so a plugin that ignores its type must not be able to fill it. */
export const EMPTY_MAP: ValueMap = Object.defineProperty(new Map<string, Value>(), 'set', {
  value(): never {
    throw new TypeError('This map is read-only. Change a copy of it');
  },
});

export function isList(value: Value | undefined): value is readonly Value[];
export function isList(value: PartialValue | undefined): value is readonly PartialValue[];
export function isList(value: unknown): boolean {
  return Array.isArray(value);
}

export function isMap(value: Value | undefined): value is ValueMap;
export function isMap(value: PartialValue | undefined): value is PartialMap;
export function isMap(value: unknown): boolean {
  return value instanceof Map;
}

export function isNumber(value: unknown): value is bigint | number {
  return typeof value === 'bigint' || typeof value === 'number';
}

export function isKnown(value: PartialValue): value is Value {
  if (isList(value)) return value.every(isKnown);
  if (isMap(value)) {
    for (const item of value.values()) if (!isKnown(item)) return false;
    return true;
  }
  return value !== UNKNOWN;
}

/** The kind of a value as a message names it: "a list", "text". */
export function kindOf(value: PartialValue): string {
  if (value === null) return 'null';
  if (value === UNKNOWN) return 'not known yet';
  if (isList(value)) return 'a list';
  if (isMap(value)) return 'a map';
  if (isNumber(value)) return 'a number';
  return typeof value === 'boolean' ? 'a boolean' : 'text';
}

type ScalarTest = (a: PartialValue, b: PartialValue) => boolean;

function deepEqual(a: PartialValue, b: PartialValue, sameScalar: ScalarTest): boolean {
  if (isList(a)) {
    return isList(b) && a.length === b.length && a.every((x, i) => deepEqual(x, b[i] ?? null, sameScalar));
  }
  if (isMap(a)) {
    if (!isMap(b) || a.size !== b.size) return false;
    for (const [key, item] of a) {
      const other = b.get(key);
      if (other === undefined || !deepEqual(item, other, sameScalar)) return false;
    }
    return true;
  }
  return a !== UNKNOWN && sameScalar(a, b);
}

/** Equality as templates see it: `1`, `1.0` and `true` are equal. The order of a map does not count. */
export function equal(a: Value, b: Value): boolean {
  return deepEqual(a, b, (x, y) => {
    const left = typeof x === 'boolean' ? Number(x) : x;
    const right = typeof y === 'boolean' ? Number(y) : y;
    // oxlint-disable-next-line eqeqeq -- only loose equality compares a bigint with a number exactly
    return isNumber(left) && isNumber(right) ? left == right : left === right;
  });
}

/** Equality for telling whether something changed: kinds count, and an unknown value equals nothing. */
export function identical(a: PartialValue | undefined, b: PartialValue | undefined): boolean {
  return a === undefined || b === undefined ? a === b : deepEqual(a, b, Object.is);
}

/** Follows keys and indexes into a value, text included; `undefined` where the path leads nowhere. */
export function follow(value: Value, path: readonly Value[]): Value | undefined {
  let found: Value | undefined = value;
  for (const step of path) {
    if (isMap(found)) found = typeof step === 'string' ? found.get(step) : undefined;
    else if (typeof step !== 'bigint') return undefined;
    else if (typeof found === 'string') found = Array.from(found).at(Number(step));
    else found = isList(found) ? found.at(Number(step)) : undefined;
  }
  return found;
}

/** Carries a `Value` through `fromJs` untouched, where a whole float would otherwise become an integer. */
export class Exact {
  constructor(readonly value: Value) {}
}

/** Converts ordinary data. Whole numbers become integers, and `undefined` members are left out. */
export function fromJs(data: unknown): Value {
  if (data === null || data === undefined) return null;
  if (typeof data === 'string' || typeof data === 'boolean' || typeof data === 'bigint') return data;
  if (typeof data === 'number') return Number.isSafeInteger(data) ? BigInt(data) : data;
  if (data instanceof Exact) return data.value;
  if (data instanceof Map) return data as ValueMap;
  if (data instanceof Date) return data.toISOString();
  if (Array.isArray(data)) return data.map(fromJs);
  if (typeof data !== 'object') throw new TypeError(`A ${typeof data} is not a template value`);
  const members = new Map<string, Value>();
  for (const key of Object.keys(data)) {
    const item = (data as Record<string, unknown>)[key];
    if (item !== undefined) members.set(key, fromJs(item));
  }
  return members;
}

export type Json = null | boolean | number | string | readonly Json[] | JsonObject;
export interface JsonObject {
  readonly [key: string]: Json | undefined;
}

/** Converts to ordinary data, for an SDK call. Integers past 2^53 lose digits. */
export function toJs(value: Value): Json {
  if (isList(value)) return value.map(toJs);
  if (!isMap(value)) return typeof value === 'bigint' ? Number(value) : value;
  const object: Record<string, Json> = {};
  value.forEach((item, key) => {
    // Assigning to that one would set the prototype.
    if (key !== '__proto__') object[key] = toJs(item);
    else
      Object.defineProperty(object, key, {
        value: toJs(item),
        enumerable: true,
        writable: true,
        configurable: true,
      });
  });
  return object;
}
