import {
  isKnown,
  UNKNOWN,
  type Dependency,
  type Expression,
  type FunctionCall,
  type PartialValue,
  type Value,
} from '../../../plugin.ts';
import { asText, discreetly, known, peek } from './arguments.ts';

/** What `[resource, attribute, ...path]` reads, as far as that is known. */
export function attributeDependencies([resource, attribute, ...path]: readonly PartialValue[]): Dependency[] {
  if (typeof resource !== 'string') return [];
  if (typeof attribute !== 'string') return [{ resource }];
  return [path.every(isKnown) ? { resource, attribute, path } : { resource, attribute }];
}

/** Refuses a resource's name that is not text, or that another resource gives: no order could be planned. */
export function checkReferredName(call: FunctionCall, name: Expression): void {
  const value = peek(call, name);
  if (value !== UNKNOWN) asText(call, value, 'the name of the resource');
  else if (call.stack.references(name).length > 0) {
    throw call.error('the name of the resource cannot come from another resource');
  }
}

/** The value at `[resource, attribute, ...path]`; with only a resource, a map of all its attributes. */
export function readAttribute(
  call: FunctionCall,
  [name = null, attribute, ...path]: readonly PartialValue[],
): Value {
  const resource = call.stack.resource(asText(call, name, 'the name of the resource'));
  if (attribute === undefined) return resource.allAttributes();
  const key = asText(call, attribute, 'the name of the attribute');
  return discreetly(call, 'reading the attribute', () => resource.attribute(key, ...path.map(known)));
}
