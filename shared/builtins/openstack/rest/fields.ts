// Between a resource's properties and the members of its item.
import ipaddr from 'ipaddr.js';
import {
  declared,
  isList,
  isMap,
  toJs,
  type Json,
  type PartialMap,
  type PartialValue,
  type Value,
  type ValueMap,
} from '../../../plugin.ts';
import type { OpenStack } from '../client/client.ts';
import { idOf, type Data } from './items.ts';
import type { Kind } from './kinds.ts';
import type { Field, Fields } from './schema.ts';

export function isArray(data: Json | undefined): data is readonly Json[] {
  return Array.isArray(data);
}

export function isObject(data: Json | undefined): data is Readonly<Record<string, Json>> {
  return typeof data === 'object' && data !== null && !isArray(data);
}

function isEmpty(data: Json): boolean {
  return typeof data === 'object' ? Object.keys(data ?? {}).length === 0 : data === '';
}

/** As ordinary data. Templates pass on null and empty values for "not set", so those are left out. */
export function plainValue(field: Field | undefined, value: Value): Json | undefined {
  const { items, schema, emptyCounts } = field ?? {};
  const data =
    items && isList(value)
      ? value.flatMap((item) => [plainValue(items, item) ?? []].flat())
      : schema && isMap(value)
        ? (plain(schema, value) as Json)
        : toJs(value);
  return isEmpty(data) && !emptyCounts ? undefined : data;
}

export function plain(fields: Fields, values: ValueMap): Data {
  const members = [...values].map(
    ([name, value]) => [name, plainValue(declared(fields, name), value)] as const,
  );
  return Object.fromEntries(members.filter(([, data]) => data !== undefined));
}

export interface Reference {
  readonly kind: Kind;
  readonly name: string;
  readonly path: readonly (string | number)[];
}

/** The names and IDs in properties, as far as they are known. */
export function referencesIn(fields: Fields, values: PartialMap): Reference[] {
  const under = (field: Field | undefined, value: PartialValue, path: Reference['path']): Reference[] => {
    const { refersTo: kind, items, schema = {} } = field ?? {};
    if (isList(value)) return value.flatMap((item, index) => under(items, item, [...path, index]));
    if (isMap(value))
      return [...value].flatMap(([name, one]) => under(declared(schema, name), one, [...path, name]));
    return kind && typeof value === 'string' && value !== '' ? [{ kind, name: value, path }] : [];
  };
  return under({ type: 'map', schema: fields }, values, []);
}

export type Resolver = (kind: Kind, name: string) => string;

function encodeValue({ refersTo, items, schema }: Field, data: Json, resolve: Resolver): Json {
  if (refersTo && typeof data === 'string') return resolve(refersTo, data);
  if (items && isArray(data)) return data.map((item) => encodeValue(items, item, resolve));
  return schema && isObject(data) ? (encodeWith(schema, data, resolve) as Json) : data;
}

/** The members of an item that these properties ask for. */
export function encodeWith(fields: Fields, properties: Data, resolve: Resolver): Data {
  const [own, spread] = [new Map<string, Json>(), new Map<string, Json>()];
  for (const [name, data] of Object.entries(properties)) {
    const field = declared(fields, name);
    if (!field || field.field === false || data === undefined) continue;
    if (!field.isSpread) own.set(field.field ?? name, encodeValue(field, data, resolve));
    else for (const [key, member] of Object.entries(isObject(data) ? data : {})) spread.set(key, member);
  }
  return Object.fromEntries([...own, ...spread]);
}

export async function encodeBy(
  fields: Fields,
  properties: Data,
  lookUp: (kind: Kind, name: string) => Promise<string>,
): Promise<Data> {
  const wanted: [Kind, string][] = [];
  encodeWith(fields, properties, (kind, name) => (wanted.push([kind, name]), name));
  const ids = await Promise.all(wanted.map(([kind, name]) => lookUp(kind, name)));
  return encodeWith(fields, properties, () => ids.shift() ?? '');
}

export function encode(cloud: OpenStack, fields: Fields, properties: Data): Promise<Data> {
  return encodeBy(fields, properties, (kind, name) => idOf(cloud, kind, name));
}

const CLEARED: Readonly<Record<string, Json>> = { string: '', list: [], map: {} };

/** The members that take back these properties, which are no longer set. */
export function cleared(fields: Fields, names: readonly string[]): Data {
  return Object.fromEntries(
    names.flatMap((name) => {
      const field = declared(fields, name);
      if (!field || field.field === false || field.isSpread) return [];
      return [[field.field ?? name, 'cleared' in field ? field.cleared : CLEARED[field.type]]];
    }),
  );
}

/** A member of an item, in the form of its property. */
export function decode({ items, schema }: Field, data: Json): Json {
  if (items && isArray(data)) return data.map((item) => decode(items, item));
  if (!schema || !isObject(data)) return data;
  return Object.fromEntries(
    Object.entries(schema).flatMap(([name, field]) => {
      const member = data[field.field || name] ?? undefined;
      return member === undefined ? [] : [[name, decode(field, member)]];
    }),
  );
}

/** Services store addresses in their shortest form, and in lower case. */
export function canonical(text: string): string {
  const [address = '', ...rest] = text.split('/');
  if (ipaddr.IPv6.isValid(address)) return [ipaddr.IPv6.parse(address).toRFC5952String(), ...rest].join('/');
  return /^(?:[\da-f]{2}[:-]){5}[\da-f]{2}$/i.test(text) ? text.toLowerCase().replaceAll('-', ':') : text;
}

/** Whether the item has all that was asked for. It may have more members, and its lists may be in any order. */
export function holds(real: Json | undefined, wanted: Json | undefined): boolean {
  if (isArray(wanted)) {
    const rest = isArray(real) ? [...real] : [];
    const isTaken = (item: Json): boolean => {
      const index = rest.findIndex((one) => holds(one, item));
      return index >= 0 && rest.splice(index, 1).length > 0;
    };
    // Those that say most go first, so that a vaguer one does not take their match.
    const bySize = wanted.toSorted((a, b) => JSON.stringify(b).length - JSON.stringify(a).length);
    return bySize.every(isTaken) && rest.length === 0;
  }
  if (isObject(wanted))
    return Object.entries(wanted).every(([key, member]) =>
      holds(isObject(real) ? real[key] : undefined, member),
    );
  const asText = (data: Json | undefined): string =>
    typeof data === 'object' && data !== null ? JSON.stringify(data) : canonical(String(data ?? ''));
  return asText(real) === asText(wanted);
}

/** For a service that takes only text as the values of a map. */
export function asTexts(data: Data = {}): Record<string, string> {
  const entries = Object.entries(data).map(([key, one]) => [
    key,
    typeof one === 'string' ? one : JSON.stringify(one),
  ]);
  return Object.fromEntries(entries) as Record<string, string>;
}
