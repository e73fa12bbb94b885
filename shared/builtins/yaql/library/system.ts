// Variables, defined functions, assertions and tests of kind.
import { isNumber, quote } from '../../../plugin.ts';
import { fail } from '../common/failure.ts';
import { Dict, isCollection, isList, isTrue, ItemSet, toList, type Item } from '../common/items.ts';
import {
  ANY,
  COLLECTION,
  DICT,
  func,
  KEYWORDS,
  LAMBDA,
  LIST,
  method,
  optional,
  rest,
  TEXT,
  UNEVALUATED,
  type Overload,
} from '../common/signature.ts';
import type { Call, Expression } from '../common/syntax.ts';
import { DateTime, Timespan } from '../common/time.ts';
import { Regex } from './regex.ts';

function constant(value: Item): Expression {
  return { kind: 'constant', value };
}

export const SYSTEM: readonly Overload[] = [
  func('let', { args: rest(ANY), named: KEYWORDS }, ({ args, named }, scope) => scope.with(args, named)),
  func('with', { args: rest(ANY) }, ({ args }, scope) => scope.with(args)),
  method('unpack', { sequence: COLLECTION, names: rest(TEXT) }, ({ sequence, names }, scope) => {
    const items = toList(sequence);
    if (names.length === 0) return scope.with(items);
    if (names.length !== items.length)
      fail(`${items.length} items cannot be unpacked into ${names.length} names`);
    return scope.with([], new Map(names.map((name, index) => [name, items[index] ?? null])));
  }),
  func('def', { name: TEXT, func: UNEVALUATED }, ({ name, func: body }, scope) => {
    const inner = scope.withFunction(name, (args, named): Item => inner.with(args, named).evaluate(body));
    return inner;
  }),
  method(
    'assert',
    { obj: ANY, condition: LAMBDA, message: optional(TEXT, 'Assertion failed') },
    ({ obj, condition, message }) =>
      isTrue(condition([obj])) ? obj : fail(`assert() says ${quote(message)}`),
  ),
  func(
    'call',
    { name: TEXT, args: LIST, kwargs: DICT, receiver: optional(ANY) },
    ({ name, args, kwargs, receiver }, scope) => {
      const pairs = kwargs
        .entries()
        .map(([key, value]): [Expression, Expression] => [
          typeof key === 'string' ? { kind: 'word', name: key } : constant(key),
          constant(value),
        ]);
      const call: Call = { kind: 'call', name, args: { positional: toList(args).map(constant), pairs } };
      if (receiver === undefined) return scope.evaluate(call);
      return scope.evaluate({
        kind: 'chain',
        first: constant(receiver),
        links: [{ operator: '.', right: call }],
      });
    },
  ),

  func('bool', { value: ANY }, ({ value }) => isTrue(value)),
  func('isBoolean', { value: ANY }, ({ value }) => typeof value === 'boolean'),
  func('isInteger', { value: ANY }, ({ value }) => typeof value === 'bigint'),
  func('isNumber', { value: ANY }, ({ value }) => isNumber(value)),
  func('isIterable', { value: ANY }, ({ value }) => isCollection(value)),
  func('isRegex', { value: ANY }, ({ value }) => value instanceof Regex),
  func('isDatetime', { value: ANY }, ({ value }) => value instanceof DateTime),
  func('isTimespan', { value: ANY }, ({ value }) => value instanceof Timespan),
  func('isString', { arg: ANY }, ({ arg }) => typeof arg === 'string'),
  func('isList', { arg: ANY }, ({ arg }) => isList(arg)),
  func('isDict', { arg: ANY }, ({ arg }) => arg instanceof Dict),
  func('isSet', { arg: ANY }, ({ arg }) => arg instanceof ItemSet),
];
