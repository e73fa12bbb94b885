// What an untyped plugin returns is copied and checked, so that the engine holds only plain data of a bounded size.
import { checkResultSize } from '../values/size.ts';
import { flagOf, messageOf } from '../values/thrown.ts';
import { fromJs, UNKNOWN, type Json, type PartialValue } from '../values/values.ts';
import { OMIT } from './function-plugin.ts';
import type { Findings } from './resource-plugin.ts';

/** Gives what the engine may use in place of a method's result, or throws why there is none. */
export type Reader = (result: unknown) => unknown;

type Members = Readonly<Record<string, unknown>>;

const LONGEST_ID = 4096;

/** An action has failed, but what it reported making must not be lost. */
export function failureWith(message: string, outcome: unknown): Error {
  const findings = { physicalId: flagOf(outcome, 'physicalId'), state: flagOf(outcome, 'state') };
  return Object.assign(new Error(message), { [FINDINGS]: findings });
}

const FINDINGS = 'calor:findings';

export function findingsOf(error: unknown): Findings {
  return flagOf(error, FINDINGS) ?? {};
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof flagOf(value, 'then') === 'function';
}

function need(holds: boolean, what: string): asserts holds {
  if (!holds) throw new Error(`it must be ${what}`);
}

function membersOf(value: unknown): Members {
  need(typeof value === 'object' && value !== null && !Array.isArray(value), 'an object');
  return value as Members;
}

/** Ordinary objects are converted as `fromJs` does. */
function valueOf(result: unknown, { mayBeUnknown = false } = {}): PartialValue {
  const size = { items: 0, text: 0 };
  const open = new Set<object>();
  const copy = (data: unknown, isOrdinary: boolean): PartialValue => {
    size.items++;
    if (typeof data === 'string') size.text += data.length;
    checkResultSize({ ...size, depth: open.size });
    if (data === UNKNOWN && mayBeUnknown) return data;
    if (typeof data === 'number' && !isOrdinary) return data;
    if (typeof data !== 'object' || data === null || data instanceof Date) return fromJs(data);
    if (open.has(data)) throw new Error('it contains itself');
    if (isThenable(data) || data instanceof Set)
      throw new Error(`a ${data instanceof Set ? 'Set' : 'promise'} is not a template value`);
    const isMap = data instanceof Map;
    const entry = ([key, item]: [unknown, unknown]): [string, PartialValue] => {
      if (typeof key !== 'string') throw new Error("a map's keys must be text");
      size.text += key.length;
      return [key, copy(item, !isMap)];
    };
    open.add(data);
    const value = Array.isArray(data)
      ? Array.from(data, (item) => copy(item, isOrdinary))
      : new Map(
          Array.from(isMap ? data : Object.entries(data).filter(([, item]) => item !== undefined), entry),
        );
    open.delete(data);
    return value;
  };
  return copy(result, false);
}

function jsonOf(result: unknown): Json {
  const size = { items: 0, text: 0 };
  const text: string | undefined = JSON.stringify(result, (key, item: unknown) => {
    need(!(item instanceof Map || item instanceof Set || isThenable(item)), 'JSON: no Map, Set or promise');
    size.items++;
    size.text += key.length + (typeof item === 'string' ? item.length : 0);
    checkResultSize(size);
    return item;
  });
  need(text !== undefined, 'JSON');
  return JSON.parse(text) as Json;
}

function idOf(id: unknown): string {
  const text = typeof id === 'number' || typeof id === 'bigint' ? String(id) : id;
  need(typeof text === 'string' && text.length <= LONGEST_ID, `text of at most ${LONGEST_ID} characters`);
  return text;
}

const text: Reader = (result) => (need(typeof result === 'string', 'text'), result);
const partial: Reader = (result) => valueOf(result, { mayBeUnknown: true });
const optional =
  (read: Reader): Reader =>
  (result) =>
    result === undefined || result === null ? undefined : read(result);

function within(name: string, read: () => unknown): unknown {
  try {
    return read();
  } catch (error) {
    throw new Error(`${name}: ${messageOf(error)}`);
  }
}

const each =
  (read: Reader): Reader =>
  (result) => {
    need(!(result instanceof Map), 'an object, not a Map');
    const members = membersOf(result);
    return Object.fromEntries(
      Object.keys(members).map((name) => [name, within(name, () => read(members[name]))]),
    );
  };

/** Members that have no reader are kept as they are. An absent one stays absent, since the engine asks with `in`. */
const having =
  (readers: Readonly<Record<string, Reader>>): Reader =>
  (result) => {
    const members = membersOf(result);
    const names = new Set([...Object.keys(members), ...Object.keys(readers)]);
    const read = (name: string): unknown => {
      const member = members[name];
      return member === undefined || !Object.hasOwn(readers, name) ? member : readers[name]?.(member);
    };
    const entries = [...names].map((name) => [name, within(name, () => read(name))] as const);
    return Object.fromEntries(entries.filter(([, member]) => member !== undefined));
  };

const listOf =
  (read: Reader): Reader =>
  (result) => {
    need(typeof result === 'object' && result !== null && Symbol.iterator in result, 'a list');
    return Array.from(result as Iterable<unknown>, (item, items) => (checkResultSize({ items }), read(item)));
  };

const map: Reader = (result) => {
  const value = valueOf(result);
  need(value instanceof Map, 'a map');
  return value;
};

const datum = // It may have changed the value, so a secret one is taken to be secret as a whole.
  having({ value: partial, error: messageOf, parts: () => undefined });

const findings = having({
  physicalId: optional(idOf),
  replacementId: optional(idOf),
  state: jsonOf,
  attributes: optional(each(valueOf)),
  secret: optional(Boolean),
  done: (done) => done,
  drift: optional(each(valueOf)),
  progress: jsonOf,
  seconds: Number,
  reason: optional((reason) => reason && messageOf(reason)),
  deadline: (deadline) => (Number.isFinite(deadline) ? deadline : undefined),
});

/** The engine says what is wrong with one that is no outcome at all. */
export const outcome: Reader = (result) =>
  typeof result === 'object' && result ? findings(result) : undefined;

/** Whatever can be kept of an outcome that is unfit as a whole. */
export function salvage(result: unknown): Findings {
  const part = <T>(name: string, read: (member: unknown) => T): T | undefined => {
    try {
      return read(flagOf(result, name));
    } catch {
      return undefined;
    }
  };
  return { physicalId: part('physicalId', idOf), state: part('state', jsonOf) };
}

export const READERS = {
  nothing: () => undefined,
  anything: (result) => result,
  truth: Boolean,
  text: optional((result) => (result === false ? undefined : text(result))),
  name: optional(idOf),
  names: optional(listOf(text)),
  policy: optional((result) => {
    need(result === 'Delete' || result === 'Retain' || result === 'Snapshot', 'Delete, Retain or Snapshot');
    return result;
  }),
  value: (result) => valueOf(result),
  map: optional(map),
  object: membersOf,
  choice: (result) => (result === OMIT ? result : membersOf(result)),
  dependencies: optional(listOf(having({ resource: text }))),
  findings: optional(findings),
  prediction: optional(having({ attributes: optional(each(partial)) })),
  signal: optional(
    having({
      reason: messageOf,
      state: jsonOf,
      forward: optional(having({ resource: text, payload: valueOf })),
    }),
  ),
  child: (result) => {
    need(typeof flagOf(result, 'template') === 'object', 'an object with a "template"');
    return having({ state: jsonOf, parameters: partial, next: optional(having({ progress: jsonOf })) })(
      result,
    );
  },
  datum: optional(datum),
  data: optional((result) => {
    need(result instanceof Map, 'a Map');
    return new Map(Array.from(result, ([name, one]) => [text(name), datum(one)]));
  }),
} satisfies Record<string, Reader>;
