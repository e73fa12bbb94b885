// Which parts of a value are secret. The marks are kept beside it, so that plugins see plain values.
import { partOf } from './spelling.ts';
import { pythonText } from './text.ts';
import {
  follow,
  isKnown,
  isList,
  isMap,
  MASK,
  type PartialValue,
  type Value,
  type ValueMap,
} from './values.ts';

/** All of it, or the members with these keys or indexes. */
export type Marks = true | ReadonlyMap<string, Marks>;

export interface Secrecy {
  /** Some of it derives from a secret. */
  readonly secret?: boolean;
  /** Which parts. Without it, all. */
  readonly parts?: ReadonlyMap<string, Marks>;
  /** The secret texts that it was made from, which a message may repeat on their own. */
  readonly sources?: readonly string[];
}

export interface Marked<T extends PartialValue = PartialValue> extends Secrecy {
  readonly value: T;
}

export function marksOf({ secret, parts }: Secrecy = {}): Marks | undefined {
  return secret ? (parts ?? true) : undefined;
}

export function secrecyOf(
  marks: Marks | undefined,
  sources: readonly string[] = [],
): Secrecy & { secret: boolean } {
  if (!marks) return { secret: false };
  return { secret: true, ...(marks !== true && { parts: marks }), ...(sources.length > 0 && { sources }) };
}

/** The marks of a list or a map, from those of its members. */
export function marksFrom(
  members: Iterable<readonly [string | number, Marks | undefined]>,
): Marks | undefined {
  let marks: Map<string, Marks> | undefined;
  for (const [key, own] of members) if (own) (marks ??= new Map()).set(String(key), own);
  return marks;
}

export function marksAt(marks: Marks | undefined, ...path: readonly (string | number)[]): Marks | undefined {
  return path.reduce(
    (whole: Marks | undefined, key) => (whole === true ? whole : whole?.get(String(key))),
    marks,
  );
}

export function eitherMarks(a: Marks | undefined, b: Marks | undefined): Marks | undefined {
  if (!a || !b || a === true || b === true) return a === true || (b ?? a);
  return marksFrom(
    [...new Set([...a.keys(), ...b.keys()])].map((key) => [key, eitherMarks(a.get(key), b.get(key))]),
  );
}

/** The marks of what a conversion has made of a value. Where its shape has changed, all of it is secret. */
export function marksAfter(
  marks: Marks | undefined,
  before: PartialValue | undefined,
  after: PartialValue | undefined,
): Marks | undefined {
  if (!marks || marks === true || before === after) return marks;
  const isAlike = isList(before)
    ? isList(after) && before.length === after.length
    : isMap(before) && isMap(after) && [...marks.keys()].every((key) => after.has(key));
  return (
    !isAlike ||
    marksFrom([...marks].map(([key, own]) => [key, marksAfter(own, partOf(before, key), partOf(after, key))]))
  );
}

/** A key or an index, or what gives one for the list or the map that it meets. */
export type Step = Value | ((whole: Value) => Value);

/** The part at a path, which is secret only if that part is. Its value is `undefined` if the path leads nowhere. */
export function select(
  whole: Marked<Value>,
  path: readonly Step[],
): Secrecy & { readonly value: Value | undefined } {
  let value: Value | undefined = whole.value;
  let marks = marksOf(whole);
  for (const given of path) {
    if (value === undefined) break;
    const step: Value = typeof given === 'function' ? given(value) : given;
    const key = isList(value) && typeof step === 'bigint' && step < 0n ? step + BigInt(value.length) : step;
    marks = isList(value) || isMap(value) ? marksAt(marks, pythonText(key)) : marks && true;
    value = follow(value, [step]);
  }
  return { value, ...secrecyOf(marks, whole.sources) };
}

/** The one way to show a value: with a mask for each secret part, and null for what is not known yet. */
export function show(value: PartialValue, marks: Marks | undefined, reveal = false): Value {
  if (marks && !reveal && (marks === true || !(isList(value) || isMap(value)))) return MASK;
  if ((!marks || reveal) && isKnown(value)) return value;
  if (isList(value)) return value.map((item, index) => show(item, marksAt(marks, index), reveal));
  return isMap(value)
    ? new Map([...value].map(([key, item]) => [key, show(item, marksAt(marks, key), reveal)]))
    : null;
}

/** A map whose keys are names, and so never secret. */
export function showMembers(
  values: PartialValue | undefined,
  marks: Marks | undefined,
  reveal = false,
): ValueMap {
  return new Map(
    [...(isMap(values) ? values : [])].map(([key, value]) => [key, show(value, marksAt(marks, key), reveal)]),
  );
}
