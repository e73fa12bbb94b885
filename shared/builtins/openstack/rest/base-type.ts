// What every OpenStack type has, whether it is a plain item or not.
import { ifKnown, type ResourcePlugin, type ValidationContext } from '../../../plugin.ts';
import type { Service } from '../client/services.ts';
import { attributeSchemas, keptByUpdate, type Attributes } from './attributes.ts';
import { plainValue } from './fields.ts';
import { namedBy, unlessLater, type Subject } from './ordering.ts';
import { withSameness } from './same-names.ts';
import type { Fields } from './schema.ts';

export type Check = (context: ValidationContext) => void;

export interface TypeFacts extends Pick<
  ResourcePlugin,
  'type' | 'replaces' | 'refuses' | 'destroys' | 'fixedName'
> {
  readonly description: string;
  readonly properties: Fields;
  readonly attributes?: Attributes;
  /** Each runs on its own, so one that meets an unknown value does not stop the rest. */
  readonly checks?: readonly Check[];
  /** Siblings that must come first, apart from those whose names it gives. */
  after?(subject: Subject): readonly string[];
}

export interface OpenStackType extends ResourcePlugin {
  readonly properties: Fields;
  readonly service: Service;
}

export function baseType(service: Service, facts: TypeFacts): Omit<OpenStackType, 'create'> {
  const {
    type,
    description,
    properties,
    attributes = {},
    checks = [],
    replaces,
    refuses,
    destroys,
    fixedName,
  } = facts;
  return {
    type,
    description,
    service,
    needsCloud: 'openstack',
    acceptsAnyStandIn: true,
    properties: withSameness(properties),
    attributes: attributeSchemas(properties, attributes),
    replaces,
    refuses,
    destroys,
    fixedName,
    foresee: keptByUpdate(properties, attributes),
    validate: (context) => checks.forEach((check) => ifKnown(() => check(context))),
    dependencies: (subject) =>
      unlessLater(subject, [...namedBy(subject, properties), ...(facts.after?.(subject) ?? [])]),
  };
}

/** Whether a property asks for anything. One that is not known yet ends the check. */
export function isSet(properties: ValidationContext['properties'], name: string): boolean {
  return plainValue(undefined, properties.get(name) ?? null) !== undefined;
}

/** The same, where one that is not known yet counts. */
export function isGiven(properties: ValidationContext['properties'], name: string): boolean {
  return ifKnown(() => isSet(properties, name)) ?? true;
}

export function exactlyOne(...names: string[]): Check {
  return (context) => {
    const [first, second] = names.filter((name) => isSet(context.properties, name));
    if (first === undefined) context.error(`It needs ${names.join(' or ')}`);
    if (second !== undefined) context.error(`It cannot have both ${first} and ${second}`, second);
  };
}

export function atMostOne(...names: string[]): Check {
  return (context) => {
    const [first, second] = names.filter((name) => isSet(context.properties, name));
    if (second !== undefined) context.error(`It cannot have both ${first} and ${second}`, second);
  };
}

export function onlyWith(name: string, needed: string): Check {
  return (context) => {
    if (isSet(context.properties, name) && !isSet(context.properties, needed))
      context.error(`${name} needs ${needed}`, name);
  };
}
