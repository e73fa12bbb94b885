import fc from 'fast-check';
import { expect, test } from 'vitest';
import { askCalor, create, load } from '../../scripts/differential/calor.ts';
import { ExpressionWriter } from '../../scripts/differential/expressions.ts';
import { RESOURCE_VALUES } from '../../scripts/differential/fixture.ts';
import { Random } from '../../scripts/differential/random.ts';
import { HOT } from '../../shared/builtins/hot/format/versions.ts';
import { fromJs, isKnown } from '../../shared/values/values.ts';

const RUNS = { seed: 20130523, numRuns: 400 };

const generated = fc
  .tuple(fc.nat(), fc.constantFrom(...Object.values(HOT)), fc.constantFrom(0, 10))
  .map(([seed, version, strayPercent]) => ({
    version,
    expression: new ExpressionWriter(new Random(seed), version, strayPercent).expression(4),
  }));

/** Each gives back the text inside it, by way of other functions. */
const WRAPPERS: ((inner: unknown) => unknown)[] = [
  (inner) => ({ list_join: ['', [inner]] }),
  (inner) => ({ str_replace: { template: '@', params: { '@': inner } } }),
  (inner) => ({ str_replace_vstrict: { template: inner, params: {} } }),
  (inner) => ({ str_split: ['|', inner, 0] }),
  (inner) => ({ if: ['always', inner, { get_attr: ['absent', 'value'] }] }),
  (inner) => ({ yaql: { expression: '$.data', data: inner } }),
  (inner) => ({ make_url: { path: inner } }),
  (inner) => ({ list_join: ['', { repeat: { for_each: { '@': [inner] }, template: '@' } }] }),
  (inner) => ({ list_join: ['', { filter: [['@'], { list_concat_unique: [['@'], [inner]] }] }] }),
  (inner) => ({
    yaql: {
      expression: '$.data.b',
      data: { map_replace: [{ map_merge: [{ a: inner }] }, { keys: { a: 'b' } }] },
    },
  }),
];

test('any nesting order of functions resolves', () => {
  const nestings = fc.array(fc.constantFrom(...WRAPPERS), { minLength: 1, maxLength: 12 });
  fc.assert(
    fc.property(nestings, (wrappers) => {
      const expression = wrappers.reduce<unknown>((inner, wrap) => wrap(inner), {
        get_attr: ['word', 'value'],
      });
      expect(askCalor(HOT.wallaby, fromJs(expression))).toEqual({
        kind: 'value',
        value: RESOURCE_VALUES.word,
      });
    }),
    RUNS,
  );
});

test('the declared dependencies cover all that a call reads, and waiting for them is no mistake', () => {
  let readers = 0;
  fc.assert(
    fc.property(generated, ({ version, expression }) => {
      const whole = askCalor(version, expression);
      fc.pre(whole.kind === 'value');
      const { stack, output } = load(version, expression);
      if (!isKnown(stack.evaluate(output).value)) readers++;
      create(
        stack,
        stack.references(output).map(({ resource }) => resource),
      );
      expect({ kind: 'value', value: stack.evaluate(output).value }).toEqual(whole);
    }),
    RUNS,
  );
  expect(readers).toBeGreaterThan(50);
});

test('a bad argument is reported by the function, never by an accident inside it', () => {
  fc.assert(
    fc.property(generated, ({ version, expression }) => {
      const outcome = askCalor(version, expression);
      expect('message' in outcome ? outcome.message : '').not.toMatch(/^\w+ failed: /);
    }),
    RUNS,
  );
});
