import { describe, expect, test } from 'vitest';
import type { Datum } from '../../shared/definition/node-data.ts';
import type { Unfinished } from '../../shared/definition/resource-plugin.ts';
import { fromJs } from '../../shared/values/values.ts';
import { contextOf, nested, plugin } from './plugins.ts';

const create = async (type: string, properties: object) =>
  plugin(type).create(contextOf(plugin(type), properties));

test.each([
  ['number', '12', 12n],
  ['string', 12, '12'],
  ['boolean', 'yes', true],
  ['comma_delimited_list', 'a,b', ['a', 'b']],
  ['json', '{"a": 1}', new Map([['a', 1n]])],
  [undefined, '12', '12'],
])('a Value of the type %s converts %j', async (type, value, expected) => {
  expect((await create('OS::Heat::Value', { type, value })).attributes).toEqual({ value: expected });
});

test.each([
  [{}, /^[A-Za-z0-9]{32}$/],
  [{ length: 200, character_classes: [{ class: 'hexdigits' }] }, /^[0-9A-F]{200}$/],
  [
    {
      length: 4,
      character_classes: [{ class: 'digits', min: 3 }],
      character_sequences: [{ sequence: '😀' }],
    },
    /^(?=.{4}$)\d*😀\d*$/u,
  ],
])('a RandomString with %j matches %s', async (properties, pattern) => {
  expect((await create('OS::Heat::RandomString', properties)).attributes?.value).toMatch(pattern);
});

describe('TestResource', () => {
  const type = plugin('OS::Heat::TestResource');

  test('waits, and only then fails, with no physical ID', () => {
    const properties = { fail: true, wait_secs: 9, action_wait_secs: { create: 2.5 } };
    const waiting = type.create(contextOf(type, properties, { now: 1000 }));
    expect(waiting).toMatchObject({ done: false, seconds: 1.5 });
    expect(waiting).toMatchObject({ physicalId: undefined });
    expect(() => type.create(contextOf(type, properties, { now: 2500 }))).toThrow('Test Resource failed it');
  });

  test('update_replace replaces it only when its value changes', () => {
    const of = (value: string) => contextOf(type, { update_replace: true, value }).properties;
    expect(type.replaces({ properties: of('a'), previous: of('a') })).toBe(false);
    expect(type.replaces({ properties: of('b'), previous: of('a') })).toBe(true);
  });
});

test('a Delay draws its jitter once, and waits only in the listed actions', () => {
  const delay = plugin('OS::Heat::Delay');
  const properties = { min_wait: 10, max_jitter: 2, jitter_multiplier: 3, actions: ['DELETE'] };
  expect(delay.create(contextOf(delay, properties))).toEqual({ done: true });
  const { seconds, progress, deadline = 0 } = delay.delete(contextOf(delay, properties)) as Unfinished;
  expect(seconds).toBeGreaterThan(10);
  expect(seconds).toBeLessThan(16);
  expect(delay.delete(contextOf(delay, properties, { progress, now: 5000 }))).toMatchObject({ deadline });
  expect(delay.delete(contextOf(delay, properties, { progress, now: deadline }))).toEqual({ done: true });
});

test("of an OS::Heat::Stack's outputs, only the secret ones are marked", () => {
  const outputs = new Map<string, Datum>([
    ['a', { value: 'x', secret: true }],
    ['b', { error: 'broken' }],
  ]);
  const attributes = nested('OS::Heat::Stack').collect(outputs, { id: 'id', name: 'child' });
  expect(attributes.get('outputs')).toEqual({
    value: fromJs({ a: 'x', b: null }),
    secret: true,
    parts: new Map([['a', true]]),
  });
});
