// Resources share their values, and `sort()` changes a list in place, so a user's plugin is given copies.
import { isList, isMap, UNKNOWN, type PartialValue } from '../values/values.ts';
import { ifKnown } from './interruptions.ts';
import { Properties } from './properties.ts';

/** The members of a context that hold values, and those of a function's call that give them. */
const HOLDERS = ['properties', 'previous', 'updatePolicy', 'metadata', 'evaluate', 'partial'];

function copyOf<T extends PartialValue>(value: T): T {
  const whole: PartialValue = value;
  let copy = whole;
  if (isList(whole)) copy = whole.map(copyOf);
  else if (isMap(whole)) copy = new Map(Array.from(whole, ([key, member]) => [key, copyOf(member)]));
  return copy as T;
}

function ownValue(given: unknown): unknown {
  if (given instanceof Properties) return new Properties(copyOf(ifKnown(() => given.partial) ?? UNKNOWN));
  if (typeof given === 'function') return (...args: unknown[]) => ownValue(Reflect.apply(given, null, args));
  return copyOf(given as PartialValue);
}

/** An argument of a plugin's method, with values that it may change. */
export function ownArgument(given: unknown): unknown {
  if (typeof given !== 'object' || !given || Reflect.getPrototypeOf(given) !== Object.prototype)
    return ownValue(given);
  // Not a spread, which would read the getters.
  const members = Object.getOwnPropertyDescriptors(given);
  for (const name of HOLDERS) {
    const member = members[name];
    if (member?.value) member.value = ownValue(member.value);
  }
  return Object.defineProperties({}, members);
}
