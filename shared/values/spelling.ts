// YAML reads `1.10`, `0123` and `NO` as 1.1, 83 and false. How they were spelled is kept beside the value,
// for the places that want text, so that plugins see plain values.
import { toNumber } from './conversions.ts';
import { LIMITS } from './limits.ts';
import { keyText } from './text.ts';
import { isList, isMap, isNumber, type PartialValue, type Value } from './values.ts';
import { plainScalar } from './yaml-scalars.ts';

/** The shape of a value, with only the scalars that have a spelling. Other items of a list are null. */
export type Spelling = Value;

export interface Spelled<T extends PartialValue = PartialValue> {
  readonly value: T;
  readonly spelling?: Spelling;
}

type Key = string | number;
type Typed = boolean | bigint | number;

/** Which spellings to take. */
export type Choice = (text: string, value: Typed) => boolean;

/** Those that are not the value's usual one. */
const unusual: Choice = (text, value) => text !== keyText(value);

export function partOf(whole: Spelling | undefined, key: Key): Spelling | undefined;
export function partOf(whole: PartialValue | undefined, key: Key): PartialValue | undefined;
export function partOf(whole: PartialValue | undefined, key: Key): PartialValue | undefined {
  return (isMap(whole) ? whole.get(String(key)) : isList(whole) ? whole[Number(key)] : null) ?? undefined;
}

/** The spelling of a list or a map, from those of its members. */
export function spellingFrom<T>(
  members: readonly T[] | ReadonlyMap<string, T>,
  spell: (member: T, key: Key) => Spelling | undefined,
): Spelling | undefined {
  let found: Map<string, Spelling> | undefined;
  for (const [key, member] of members.entries()) {
    const spelling = spell(member, key);
    if (spelling !== undefined) (found ??= new Map()).set(String(key), spelling);
  }
  if (!found || !Array.isArray(members)) return found;
  return members.map((_member, index) => found.get(String(index)) ?? null);
}

/** Parts a spelling from the number that `spellingsTaken` gives it. */
const MARK = '\0';
let taken: Set<string> | undefined;

/** Whether `spelling` is one of `value`. A spelling that is not is never used, so a stray one does no harm. */
function spells(spelling: PartialValue | undefined, value: PartialValue): value is Typed {
  if (typeof spelling !== 'string' || !(isNumber(value) || typeof value === 'boolean')) return false;
  const [text = ''] = spelling.split(MARK, 1);
  if (text.length > LIMITS.integerDigits) return false;
  return Object.is(plainScalar(text), value) || Object.is(toNumber(text), value);
}

function replaced<T extends PartialValue>(
  value: T,
  spelling: Spelling | undefined,
  replace: (spelling: string, value: Typed) => Value,
): T {
  if (spelling === undefined) return value;
  const inner = (member: PartialValue, key: Key): PartialValue =>
    replaced(member, partOf(spelling, key), replace);
  let result: PartialValue = value;
  if (isList(result)) result = result.map(inner);
  else if (isMap(result)) result = new Map([...result].map(([key, member]) => [key, inner(member, key)]));
  else if (typeof spelling === 'string' && spells(spelling, result)) result = replace(spelling, result);
  return result as T;
}

/** The value with its scalars, at every depth, as the text that was written. */
export function asWritten<T extends PartialValue>({ value, spelling }: Spelled<T>, choose = unusual): T {
  return replaced(value, spelling, (marked, scalar) => {
    const [text = ''] = marked.split(MARK, 1);
    if (!choose(text, scalar)) return scalar;
    taken?.add(marked);
    return text;
  });
}

/** `asWritten` for a scalar, or for the scalars of a list or a map, but for nothing deeper. */
export function textsWritten<T extends PartialValue>({ value, spelling }: Spelled<T>, choose?: Choice): T {
  const isCollection = isList(spelling) || isMap(spelling);
  const shallow = isCollection
    ? spellingFrom(spelling, (member) => (typeof member === 'string' ? member : undefined))
    : spelling;
  return asWritten({ value, spelling: shallow }, choose);
}

// A large parameter may be read by thousands of calls.
const standIns = new WeakMap<object, { value: PartialValue; standIn: PartialValue }>();

/** The value with its spellings in place of its scalars. Whatever moves the one about moves the other alike. */
export function standIn<T extends PartialValue>({ value, spelling }: Spelled<T>): T {
  const key = isList(spelling) || isMap(spelling) ? spelling : undefined;
  const known = key && standIns.get(key);
  if (known?.value === value) return known.standIn as T;
  const result = replaced(value, spelling, (text) => text);
  if (key) standIns.set(key, { value, standIn: result });
  return result;
}

/** The spelling of a result, from the same result computed with stand-ins. */
export function spellingIn(value: PartialValue, other: PartialValue | undefined): Spelling | undefined {
  if (other === undefined || other === value) return undefined;
  if (isList(value) || isMap(value))
    return spellingFrom(value, (member, key) => spellingIn(member, partOf(other, key)));
  return typeof other === 'string' && spells(other, value) ? other : undefined;
}

/** Gives `work` the spelling with each scalar's told apart, and then keeps those that it took as text. */
export function spellingsTaken(spelling: Spelling, work: (marked: Spelling) => void): Spelling | undefined {
  const each = (part: Spelling, change: (text: string) => string | undefined): Spelling | undefined => {
    if (isList(part) || isMap(part)) return spellingFrom(part, (member) => each(member, change));
    return typeof part === 'string' ? change(part) : undefined;
  };
  let count = 0;
  const marked = each(spelling, (text) => text + MARK + count++) ?? null;
  const seen = (taken = new Set<string>());
  try {
    work(marked);
  } finally {
    taken = undefined;
  }
  return each(marked, (text) => (seen.has(text) ? text : undefined));
}

// Requests carry their documents as plain values, which are looked up here where they are read.
const remembered = new WeakMap<object, Spelling>();

/** Lets `spellingOf` answer for the value, and for each list and map in it. */
export function remember<T extends Value>({ value, spelling }: Spelled<T>): T {
  const whole: Value = value;
  if (spelling === undefined || !(isList(whole) || isMap(whole))) return value;
  remembered.set(whole, spelling);
  for (const [key, member] of whole.entries()) remember({ value: member, spelling: partOf(spelling, key) });
  return value;
}

export function spellingOf(value: PartialValue | undefined): Spelling | undefined {
  return isList(value) || isMap(value) ? remembered.get(value) : undefined;
}

export function spelledPart({ value, spelling }: Spelled, key: string | number): Spelled {
  return { value: partOf(value, key) ?? null, spelling: partOf(spelling, key) };
}

/** Changes the members that have a spelling. */
export function mapSpelled(
  whole: Spelled,
  change: (member: Spelled, key: string | number) => PartialValue,
): PartialValue {
  const each = (member: PartialValue, key: string | number): PartialValue =>
    partOf(whole.spelling, key) === undefined ? member : change(spelledPart(whole, key), key);
  const { value } = whole;
  if (isList(value)) return value.map(each);
  return isMap(value) ? new Map([...value].map(([key, member]) => [key, each(member, key)])) : value;
}
