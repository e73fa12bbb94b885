import { declared, isNested, type ResourceType } from '../definition/resource-plugin.ts';
import { fromJs, type Value } from '../values/values.ts';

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
