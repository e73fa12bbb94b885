import type { PartialInputs } from '../definition/inputs.ts';
import { declared, isNested, type ResourceType } from '../definition/resource-plugin.ts';
import { marksAfter, marksAt, secrecyOf, type Secrecy } from '../values/marks.ts';
import { partOf } from '../values/spelling.ts';
import { fromJs, type PartialValue, type Value } from '../values/values.ts';

/** Starts the name of an attribute that reaches into a nested stack. */
export const REACH_IN = 'resource.';

export function offersAttribute(plugin: ResourceType, name: string): boolean {
  if (name === 'show' || declared(plugin.attributes, name)) return true;
  return (isNested(plugin) && name.startsWith(REACH_IN)) || plugin.hasAttribute?.(name) === true;
}

/** What a plugin gives for an attribute. A JavaScript number is a float, unless the attribute is an integer. */
export function attributeValue(plugin: ResourceType, name: string, given: unknown): Value {
  const isFloat = typeof given === 'number' && declared(plugin.attributes, name)?.type !== 'integer';
  return isFloat ? given : fromJs(given);
}

/** An attribute may derive from any property, so it is secret if one is, unless it says which it is. */
export function attributeSecrecy(
  plugin: ResourceType,
  inputs: PartialInputs,
  name: string,
  value: PartialValue,
  areAllSecret = plugin.mayReadSecrets,
): Secrecy {
  const { secret, mirrors } = declared(plugin.attributes, name) ?? {};
  const marks = marksAt(inputs.marks, 'properties');
  const mirrored =
    mirrors === undefined
      ? marks && true
      : marksAfter(marksAt(marks, mirrors), partOf(inputs.properties, mirrors), value);
  return secrecyOf(secret || areAllSecret || mirrored, inputs.sources);
}
