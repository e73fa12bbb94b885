import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkYaql, evaluateYaql } from '../../shared/builtins/yaql/index.ts';
import { LIBRARY } from '../../shared/builtins/yaql/library/index.ts';
import { Diagnostics, summarize } from '../../shared/values/diagnostics.ts';
import { fromJs } from '../../shared/values/values.ts';

const data = fromJs({ port: 80 });

/** Anything but a TemplateError is thrown on. */
function refusal(work) {
  const diagnostics = new Diagnostics();
  diagnostics.attempt(work);
  return diagnostics.errors.map((error) => `${error.code}: ${summarize(error)}`).join('');
}

test.each([
  ['', 'offset 0: the expression ends too soon'],
  ['[1,]', 'offset 3: unexpected "]"'],
  ["1 + 'a", 'offset 4: a quote is never closed'],
  ['f(a => 1, 2)', 'offset 11: unexpected ")"'],
  ['len (a)', 'offset 4: unexpected "("'],
  ['$.__proto__', 'offset 2: unexpected "__proto__"'],
  ['1 == 1', 'offset 3: unexpected "="'],
])('checkYaql refuses %j', (expression, message) => {
  expect(refusal(() => checkYaql(expression))).toBe(`yaql: The YAQL expression is not valid at ${message}`);
});

test('checkYaql evaluates nothing', () => {
  expect(refusal(() => checkYaql('noSuchFunction(1 / 0)'))).toBe('');
});

test.each([
  ['$.data.prot', 'offset 6: the map has no key "prot". Did you mean "port"?'],
  ['[1].selct($)', 'Did you mean "select"?'],
  ['toUpper(a)', 'Write string.toUpper()'],
  ['[0].select(1 / $)', 'offset 13: division by zero'],
  ["'n' + 1", '"+" does not apply to text and an integer'],
  ['[1][1]', 'has no index 1'],
  ['[].first()', 'needs a collection with an item'],
  ["a =~ '('", 'is never closed'],
  ['0.assert($, empty)', 'says "empty"'],
  ['let(1)', 'a context cannot become'],
  ['now()', 'now() is refused'],
  ['random()', 'random() is refused'],
  ['call(localtz, [], {})', 'localtz() is refused'],
  ['a.constructor', 'text has no member "constructor"'],
  ['regex(a).pattern', 'has no member "pattern"'],
  ['[].toString()', 'there is no function'],
  ["format('{0.__class__}', 1)", 'does not support the field'],
])('%s fails', (expression, message) => {
  const said = refusal(() => evaluateYaql(expression, data));
  expect(said).toMatch(/^yaql: /);
  expect(said).toContain(message);
});

test.each([
  ["'a' * 10000000000", 'characters'],
  ["['a' * 9000000] * 2", 'characters'],
  ["format('{:99999999999}', 1)", 'characters'],
  ['[1] * 10000000000', 'items'],
  ['sequence()', 'items'],
  ['pow(9, 99999999)', 'digits'],
  ['range(99).aggregate($1 * $1, 7)', 'digits'],
  ['shiftBitsLeft(1, 99999999999)', 'digits'],
  ['def(f, f()) -> f()', 'nesting'],
  ['range(999).aggregate([$1], [])', 'nesting'],
  ['['.repeat(200), 'nesting'],
  ['range(50000).aggregate($1.select($), [1])', 'nested calls'],
  ['sequence().len()', 'steps'],
  ["('a' * 8000000).lastIndexOf('a' * 99999 + b)", 'steps'],
  ["sequence().where(('a' * 22 + str($)) =~ '(a+)+$')", 'milliseconds'],
])('%s meets a limit', (expression, limit) => {
  expect(refusal(() => evaluateYaql(expression, data))).toMatch(new RegExp(`^limit: .*${limit}`));
  expect(evaluateYaql('$.data.port', data)).toBe(80n);
});

test('a long chain of operators is not deep', () => {
  expect(evaluateYaql(`0${' + 1'.repeat(20_000)}`, null)).toBe(20_000n);
});

const ATOMS = [
  ...`0 1 (-3) 2.5 a '' '{0:5}' '😀' null true $ $2 [] [1,a] {} $.data set(1) range(3) regex(a) let()`.split(
    ' ',
  ),
  ...`float(nan) float(inf) pow(10,400) (-pow(10,30)) timespan(1) datetime(0)`.split(' '),
];
const OPERATORS = '+ - * / mod = < in =~ and -> . ?.'.split(' ');
// The endless ones would each spend the whole allowance of steps.
const NAMES = [...LIBRARY.keys()].filter((name) => !/^(sequence|cycle|repeat|range|generate)/.test(name));

const { expression } = fc.letrec((tie) => {
  const inner = tie('expression').map(String);
  const args = fc.array(inner, { maxLength: 2 }).map((list) => list.join(', '));
  const name = fc.constantFrom(...NAMES);
  return {
    expression: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(...ATOMS),
      fc.tuple(inner, fc.constantFrom(...OPERATORS), inner).map((parts) => `(${parts.join(' ')})`),
      fc.tuple(name, args).map(([called, list]) => `${called}(${list})`),
      fc.tuple(inner, name, args).map(([receiver, called, list]) => `${receiver}.${called}(${list})`),
    ),
  };
});
const fragments = fc.constantFrom(
  ...ATOMS,
  ...OPERATORS,
  ...'( ) [ ] { } , => \' " ` \\ \\x len('.split(' '),
);

test.each([
  ['well-formed', expression],
  ['jumbled', fc.string({ unit: fragments })],
  ['arbitrary', fc.string({ unit: 'binary' })],
])('no %s input throws anything but a mistake', (_, inputs) => {
  fc.assert(
    fc.property(inputs, (input) => {
      expect(refusal(() => checkYaql(input))).toMatch(/^(yaql:|limit:|$)/);
      expect(refusal(() => evaluateYaql(input, data))).toMatch(/^(yaql:|limit:|$)/);
    }),
    { seed: 3, numRuns: 3000 },
  );
});

test('hex takes no boolean, though the bitwise functions do', () => {
  expect(refusal(() => evaluateYaql('hex(true)', data))).toMatch(/hex/);
  expect(evaluateYaql('bitwiseNot(true)', data)).toBe(-2n);
});
