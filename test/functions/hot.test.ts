import { describe, expect, test } from 'vitest';
import { TemplateError } from '../../shared/values/diagnostics.ts';
import { jsonText } from '../../shared/values/text.ts';
import { UNKNOWN, type Value } from '../../shared/values/values.ts';
import { definitionOf, diagnose, outputsOf } from '../support/evaluate.ts';

const files = { 'note.txt': 'hello' };
const attributes = { box: { value: { names: ['a', 'b'] } }, text: { value: 'a😀b' } };

const template = (expression: string, version = 'wallaby') => `heat_template_version: ${version}
parameters:
  data: {type: json, default: {list: [x, y], none: null, word: ab}}
  secret: {type: string, hidden: true, default: hunter2}
resources:
  {box: {type: OS::Heat::Value, properties: {value: 1}}, text: {type: OS::Heat::Value, properties: {value: 1}}}
outputs:
  out:
    value: ${expression}
`;

const resultOf = (expression: string, version?: string) =>
  outputsOf(template(expression, version), { files, attributes }).get('out');

const errorsOf = (text: string) => diagnose(text, { files }).filter(({ severity }) => severity === 'error');

describe('results, as Heat 19 gives them', () => {
  test.each([
    ['{get_param: [data, list, "-1"]}', '"y"'],
    ['{get_param: [data, word, 0]}', '"a"'],
    ['{get_param: [data, list, 1.0]}', '""'],
    ['{get_param: [data, none]}', 'null'],
    ['{get_attr: [box, value, names, 1]}', '"b"'],
    ['{get_attr: [box, value, names, {if: [false, 0]}]}', '["a","b"]'],
    ['{get_attr: [text, value, 1]}', '"😀"'],
    ['{get_attr: [text, value, -1]}', '"b"'],
    ['{get_attr: [text, value, 3]}', 'null'],
    ['{get_attr: [text, value, "1"]}', 'null'],
    ['{get_attr: [box, null]}', '{"value":{"names":["a","b"]}}'],
    ['{get_resource: box}', '"id-box"'],
    ['{get_file: {list_join: ["", [note, .txt]]}}', '"hello"'],
    ['{list_join: [",", "", 0, {}, [a, null], [[1]]]}', '"a,,[1]"'],
    ['{str_replace: {template: aaa, params: {aa: x, a: y}}}', '"xy"'],
    ['{str_replace: {template: abcd ab, params: {ab: cd, bcd: ab}}}', '"aab cd"'],
    ['{str_replace: {template: a b, params: {a: 1.0, b: [1.0e+20]}}}', '"1.0 [1e+20]"'],
    ['{str_replace_vstrict: {template: a b, params: {a: 0, b: false}}}', '"0 False"'],
    ['{str_split: [null, " a  b "]}', '["a","b"]'],
    ['{str_split: [",", "a,b", 1.5]}', '"b"'],
    ['{str_split: [",", "a,b", {if: [false, 0]}]}', '["a","b"]'],
    ['{repeat: {for_each: {a: [b], b: [c]}, template: a}}', '["c"]'],
    ['{repeat: {for_each: {a: [1]}, template: [1]}}', '[[1]]'],
    ['{repeat: {for_each: {a: null, b: [x]}, template: a, permutations: false}}', '[]'],
    ['{repeat: {for_each: {A: [x, y], B: {p: 1, q: 2}}, template: AB}}', '["xp","xq","yp","yq"]'],
    ['{digest: [MD5, café]}', '"961f50f6282239d09e48f812c1ca7276"'],
    ['{map_merge: {get_param: [data, absent]}}', '{}'],
    ['{map_replace: [{a: x, b: 1}, {keys: {a: 5, b: null}, values: {x: null, 1: y}}]}', '{"5":null,"b":1}'],
    [
      '{list_concat_unique: [[1, 1.0, true, "1"], null, [{a: 1, b: 2}, {b: 2, a: 1}]]}',
      '[1,"1",{"a":1,"b":2}]',
    ],
    ['{filter: [[1], [1.0, true, 2]]}', '[2]'],
    ['{filter: [[a], ""]}', '""'],
    ['{contains: [b, abc]}', 'true'],
    ['{make_url: {scheme: file, path: a}}', '"file:///a"'],
    [
      '{make_url: {password: p/, host: "::1", query: {a b: [1], c: null}}}',
      '"//:p%2F@[::1]?a+b=%5B1%5D&c=None"',
    ],
    ['{yaql: {expression: $.data}}', '{}'],
    ['{if: [{or: [true, {and: [false, absent]}]}, a, b]}', '"a"'],
    ['{if: [{or: [true, {not: false}]}, a, {list_join: 5}]}', '"a"'],
  ])('%s', (expression, expected) => {
    expect(jsonText(resultOf(expression) as Value)).toBe(expected);
  });
});

describe('a wrong shape refuses the template, even in an output', () => {
  test.each([
    ['{get_param: dta}', 'Did you mean "data"?'],
    ['{get_file: absent.txt}', 'absent.txt'],
    ['{if: [{and: [false, {not: absent}]}, a, b]}', 'no condition "absent"'],
    ['{get_attr: box}', 'must be written as'],
    ['{get_attr: [box, value, []]}', 'a key or an index'],
    ['{get_resource: {get_attr: [box, value]}}', 'another resource'],
    ['{resource_facade: metadata}', 'top-level'],
    ['{resource_facade: metdata}', 'Did you mean "metadata"?'],
    ['{list_join: {get_param: [data, list]}}', 'must be written as'],
    ['{str_replace: {template: {get_resource: box}, parms: {}}}', '"parms"'],
    ['{str_replace: {template: a, params: [a]}}', 'params must be a map'],
    ['{repeat: {for_each: {a: [x]}, template: a, permutations: null}}', 'permutations'],
    ['{make_url: {host: {get_resource: box}, port: 0}}', 'port'],
    ['{make_url: {hots: h}}', 'Did you mean "host"?'],
    ['{yaql: {expression: "1 +", data: {get_resource: box}}}', 'not valid'],
    ['{if: [{not: null}, a, b]}', 'cannot be null'],
    ['{if: [{get_param: [data, none]}, a, b]}', 'cannot be null'],
    ['{if: [{equals: [{map_merge: []}, {}]}, a, b]}', 'cannot be used in a condition'],
  ])('%s', (expression, words) => {
    expect(() => resultOf(expression)).toThrow(words);
  });
});

describe('a wrong value fails only its output', () => {
  test.each([
    ['{list_join: [",", [1]]}', 'not a number'],
    ['{str_replace: {template: a, params: {"": x}}}', 'empty'],
    ['{str_replace_strict: {template: ab, params: {ab: x, a: y}}}', '"a"'],
    ['{str_split: [",", a, 1]}', 'index'],
    ['{repeat: {for_each: {a: [1]}, template: a}}', 'must be text'],
    ['{digest: [md5, 名]}', 'Latin-1'],
    ['{map_replace: [{a: 1, b: 2}, {keys: {a: b, b: a}}]}', 'collides'],
    ['{get_param: [data, {digest: [rot13, a]}]}', 'rot13'],
  ])('%s', (expression, words) => {
    const result = resultOf(expression);
    expect(result).toBeInstanceOf(TemplateError);
    expect((result as TemplateError).message).toContain(words);
  });
});

describe('before resources exist', () => {
  test.each([
    '{list_join: [{get_resource: box}, [a, 5]]}',
    '{str_replace: {template: {get_resource: box}, params: {get_param: [data, list]}}}',
    '{map_merge: [{get_attr: [box, value]}, [a]]}',
    '{digest: [rot13, {get_resource: box}]}',
  ])('the known part of %s is checked', (expression) => {
    expect(outputsOf(template(expression)).get('out')).toBeInstanceOf(TemplateError);
  });

  test('an unknown value is no mistake', () => {
    const expression = '{repeat: {for_each: {X: {get_attr: [box, value]}}, template: X}}';
    expect(outputsOf(template(expression)).get('out')).toBe(UNKNOWN);
  });

  test('get_attr declares as much of its address as is known', () => {
    const stack = definitionOf(template('{get_attr: [box, value, {get_attr: [box, value, key]}]}'));
    const references = stack.references(stack.template.outputs.get('out')!.value);
    expect(references.map(({ resource, attribute, path }) => [resource, attribute, path])).toEqual([
      ['box', 'value', ['key']],
      ['box', 'value', undefined],
    ]);
  });
});

describe('versions', () => {
  test.each([
    ['{digest: [md5, a]}', '2014-10-16', '2015-04-30'],
    ['{str_split: [",", a]}', '2015-04-30', '2015-10-15'],
    ['{map_merge: []}', '2015-10-15', '2016-04-08'],
    ['{yaql: {expression: "1"}}', '2016-04-08', 'newton'],
    ['{filter: [[], []]}', 'newton', 'ocata'],
    ['{make_url: {}}', 'ocata', 'pike'],
  ])('%s is data in %s and a call in %s', (expression, before, first) => {
    const name = /\w+/.exec(expression)![0];
    expect(jsonText(resultOf(expression, before) as Value)).toContain(name);
    expect(jsonText(resultOf(expression, first) as Value)).not.toContain(name);
  });

  test.each([
    ['{get_attr: [box]}', '2015-04-30', '2015-10-15'],
    ['{list_join: ["", [a], [b]]}', '2015-04-30', '2015-10-15'],
    ['{if: [{contains: [a, [a]]}, a, b]}', 'ocata', 'pike'],
    ['{if: [true, a]}', 'rocky', 'wallaby'],
  ])('%s is refused in %s and accepted in %s', (expression, before, first) => {
    expect(errorsOf(template(expression, before))).not.toEqual([]);
    expect(errorsOf(template(expression, first))).toEqual([]);
  });
});

test.each([
  '{yaql: {expression: "int($.data)", data: {get_param: secret}}}',
  '{yaql: {expression: {list_join: [" ", [{get_param: secret}, {get_param: secret}]]}}}',
  '{digest: [{get_param: secret}, a]}',
  '{str_split: [",", a, {get_param: secret}]}',
  '{make_url: {port: {get_param: secret}}}',
  '{get_param: {get_param: secret}}',
  '{get_file: {get_param: secret}}',
  '{if: [{get_param: secret}, a, b]}',
])('the failure of %s does not show the secret', (expression) => {
  const messages = diagnose(template(expression)).filter(({ at }) => at?.line === 9);
  expect(messages).not.toEqual([]);
  expect(JSON.stringify(messages)).not.toContain('hunter2');
});

test.each(['{str_replace: {template: X, params: {X: true}}}', '{make_url: {query: {on: false}}}'])(
  '%s warns of a capital letter',
  (expression) => {
    expect(diagnose(template(expression)).map(({ code }) => code)).toContain('python-boolean');
  },
);

describe('limits', () => {
  const words = (count: number) => JSON.stringify(Array.from({ length: count }, (_, index) => `w${index}`));
  const long = 'X'.repeat(10_000);
  const loops = Array.from({ length: 500 }, (_, index) => `k${index}: [a]`).join(', ');

  test.each([
    ['repeat, in items', `{repeat: {for_each: {A: &w ${words(1000)}, B: *w, C: *w}, template: A}}`],
    ['repeat, in text', `{repeat: {for_each: {X: [${long}]}, template: ${long}}}`],
    ['repeat, in work', `{repeat: {for_each: {A: &w ${words(900)}, B: *w, ${loops}}, template: A}}`],
    ['str_replace', `{str_replace: {template: ${long}, params: {X: ${long}}}}`],
    ['list_join', `{list_join: [${long}, ${words(5000)}]}`],
  ])('%s', (_name, expression) => {
    expect(() => resultOf(expression)).toThrow('past the limit');
  });

  test('large lists are filtered and made unique', () => {
    const list = words(50_000);
    expect(resultOf(`{filter: [&w ${list}, {list_concat_unique: [*w, *w, [last]]}]}`)).toEqual(['last']);
  });
});
