// A type's attributes, as members of its item.
import {
  declared,
  identical,
  type AttributeSchema,
  type Properties,
  type PropertyType,
  type ResourcePlugin,
} from '../../../plugin.ts';
import type { OpenStack } from '../client/client.ts';
import type { Data, Item } from './items.ts';
import type { Fields } from './schema.ts';

export interface Attribute extends AttributeSchema {
  /** Its member of the item, if that has another name. */
  readonly field?: string;
  /** In place of `field`. There is no cloud in a simulated stack. */
  of?(item: Item, cloud: OpenStack | undefined): unknown;
  /** Other resources change it, so it is read when it is wanted, and not stored. */
  readonly isLive?: boolean;
  /** The properties that an update changes it with, apart from the one of its own member. */
  readonly follows?: readonly string[];
}

export type Attributes = Readonly<Record<string, Attribute>>;

export function attribute(type: PropertyType, description: string, ...more: Partial<Attribute>[]): Attribute {
  return Object.assign({ type, description }, ...more) as Attribute;
}

export const LIVE = { isLive: true } as const;
export const STATUS = attribute('string', 'Its status.', LIVE);
export const PROJECT = attribute('string', 'The ID of the project that owns it.', {
  of: (item) => item['project_id'] ?? item['tenant_id'],
});

/** The property that an attribute repeats. */
function sourceOf(fields: Fields, name: string, { field = name, mirrors }: Attribute): string {
  return mirrors ?? Object.keys(fields).find((one) => (fields[one]?.field || one) === field) ?? name;
}

/** Each is secret only if its own property is, so a password in user data does not hide a server's address. */
export function attributeSchemas(fields: Fields, attributes: Attributes): Record<string, AttributeSchema> {
  const own = Object.entries(attributes).map(([name, one]): [string, AttributeSchema] => [
    name,
    {
      type: one.type,
      description: one.description,
      secret: one.secret,
      mirrors: sourceOf(fields, name, one),
    },
  ]);
  const show = { type: 'map', description: 'All that the cloud says of it.' } as const;
  return attributes['show'] ? Object.fromEntries(own) : { ...Object.fromEntries(own), show };
}

export function valueOf(name: string, attribute: Attribute, item: Item, cloud?: OpenStack): unknown {
  return attribute.of ? attribute.of(item, cloud) : item[attribute.field ?? name];
}

/** The stored attributes that a change of these properties bears on. With no list, all of them. */
export function affected(
  fields: Fields,
  attributes: Attributes,
  changed?: readonly string[],
): [string, Attribute][] {
  return Object.entries(attributes).filter(([name, one]) => {
    const sources = [sourceOf(fields, name, one), ...(one.follows ?? [])];
    const bears = (property: string): boolean =>
      sources.includes(property) || !!declared(fields, property)?.isSpread;
    return !one.isLive && (changed?.some(bears) ?? true);
  });
}

export async function valuesOf(
  attributes: readonly [string, Attribute][],
  item: Item,
  cloud: OpenStack,
): Promise<Data> {
  const values = attributes.map(async ([name, one]) => [
    name,
    (await valueOf(name, one, item, cloud)) ?? null,
  ]);
  return Object.fromEntries(await Promise.all(values)) as Data;
}

function differing(
  fields: Fields,
  { partial: after }: Properties,
  { partial: before }: Properties,
): string[] {
  return Object.keys(fields).filter((name) => !identical(before.get(name), after.get(name)));
}

/** An update stores only the attributes that it bears on, so the rest are sure to hold. */
export function keptByUpdate(
  fields: Fields,
  attributes: Attributes,
  keepsReference = true,
): NonNullable<ResourcePlugin['foresee']> {
  return ({ properties, current }) => {
    if (!current) return {};
    const moving = affected(fields, attributes, differing(fields, properties, current.properties));
    const kept = [...current.attributes].filter(([name]) => !moving.some(([one]) => one === name));
    return { keepsReference, attributes: Object.fromEntries(kept) };
  };
}
