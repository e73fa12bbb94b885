import { expect, test } from 'vitest';
import { convertParameter, parameterText, parameterValue } from '../../shared/template/parameters.ts';
import type { ParameterSchema, ParameterType } from '../../shared/template/template.ts';
import { fromJs, type Value } from '../../shared/values/values.ts';

test.each<[ParameterType, Value, Value, string]>([
  ['string', 1, '1.0', '1.0'],
  ['string', true, 'True', 'True'],
  ['string', ['a'], "['a']", "['a']"],
  ['number', ' 010 ', 10n, '10'],
  ['number', '1_0', 10n, '10'],
  ['number', '٣', 3n, '3'],
  ['number', '1e3', 1000, '1000.0'],
  ['number', '-inf', -Infinity, '-inf'],
  ['number', '9007199254740993', 9007199254740993n, '9007199254740993'],
  ['boolean', ' On ', true, 'True'],
  ['boolean', 0n, false, 'False'],
  ['comma_delimited_list', '', [], ''],
  ['comma_delimited_list', 'a, b,', ['a', ' b', ''], 'a, b,'],
  ['comma_delimited_list', [null, 1n, 'a,b'], ['None', '1', 'a,b'], 'None,1,a,b'],
  ['json', '{"b": "é", "a": 1}', fromJs({ b: 'é', a: 1 }), '{"b": "\\u00e9", "a": 1}'],
  ['json', '5', 5n, '5'],
  ['json', '', '', '""'],
])('%s takes %o', (type, given, value, text) => {
  expect(convertParameter(type, given)).toEqual(value);
  expect(parameterText(type, value)).toBe(text);
});

test.each<[ParameterType, Value, string]>([
  ['number', '', 'is not a number'],
  ['number', '0x10', 'is not a number'],
  ['number', '1__0', 'is not a number'],
  ['boolean', 1, 'is not a boolean'],
  ['comma_delimited_list', 5n, 'is not a list'],
  ['json', '{"a": 1,\n}', 'is not JSON (line 2'],
])('%s refuses %o', (type, given, phrase) => {
  expect(() => convertParameter(type, given)).toThrow(phrase);
});

const size: ParameterSchema = {
  name: 'size',
  at: { file: 'top.yaml', line: 3, column: 3 },
  type: 'number',
  hidden: false,
  immutable: false,
  constraints: [{ kind: 'range', min: 1n, max: 5n, description: 'Keep it small' }],
};

test('a refusal names the place, the parameter, the value and the description', () => {
  expect(parameterValue(size, '5', new Map())).toBe(5n);
  expect(() => parameterValue(size, '77', new Map())).toThrow(
    'top.yaml:3:3: Parameter "size": "77" must be from 1 to 5: Keep it small',
  );
});

test.each([
  [{ ...size, hidden: true }, false],
  [size, true],
])('a refusal leaves out a hidden or secret value', (schema, secret) => {
  const diagnostics = [
    expect.objectContaining({ code: 'hidden-value', message: expect.not.stringContaining('77') }),
  ];
  expect(() => parameterValue(schema, '77', new Map(), { secret })).toThrow(
    expect.objectContaining({ diagnostics }),
  );
});
