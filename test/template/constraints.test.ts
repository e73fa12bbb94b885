import { describe, expect, test } from 'vitest';
import { customConstraints } from '../../shared/builtins/hot/constraints/index.ts';
import { diagnose } from '../support/evaluate.ts';

const errorsOf = (type: string, constraint: string, value = 'null') =>
  diagnose(`heat_template_version: wallaby
parameters:
  p: {type: ${type}, default: ${value}, constraints: [{${constraint}}]}
`).flatMap(({ severity, message }) => (severity === 'error' ? message : []));

test.each([
  ['string', 'length: {min: "2", max: 2}', 'é🚀', '🚀', 'exactly 2'],
  ['json', 'length: {max: 1}', '{a: 1}', '[1, 2]', 'at most 1'],
  ['number', 'range: {min: 0.5}', '0.5', 'nan', 'at least 0.5'],
  ['number', 'range: {max: 9007199254740992}', '1', '9007199254740993', 'at most'],
  ['number', 'modulo: {step: -2, offset: -1}', '3.0', '3.5', 'multiple of -2'],
  ['number', 'allowed_values: [1.0, "2"]', '2', '3', 'one of 1.0, "2"'],
  ['boolean', 'allowed_values: ["yes"]', 'true', 'false', 'one of'],
  ['comma_delimited_list', 'allowed_values: ["1", 2]', '[1]', '[1, 2]', 'hold only'],
  ['string', 'allowed_pattern: "a|ab"', 'a', 'ab', 'pattern'],
])('%s with %s takes %s and refuses %s', (type, constraint, good, bad, words) => {
  expect(errorsOf(type, constraint, good)).toEqual([]);
  expect(errorsOf(type, constraint, bad)).toEqual([expect.stringContaining(words)]);
});

test.each([
  ['json', 'allowed_values: [a]', 'does not apply'],
  ['comma_delimited_list', 'allowed_pattern: a', 'does not apply'],
  ['number', 'allowed_values: [1, x]', 'not a number'],
  ['number', 'range: {min: 3, max: 1}', 'minimum above'],
  ['number', 'range: {min: low}', 'must be a number'],
  ['string', 'length: {min: 1.0}', 'whole numbers'],
  ['number', 'modulo: {step: 2, offset: -1}', 'same sign'],
  ['string', 'allowed_pattern: "("', 'pattern'],
])('%s cannot declare %s', (type, constraint, words) => {
  expect(errorsOf(type, constraint)).toEqual([expect.stringContaining(words)]);
});

describe('custom constraints', () => {
  const named = (name: string) => customConstraints.find((constraint) => constraint.name === name)!;

  test.each([
    [
      'ip_addr',
      ['::', '::ffff:1.2.3.4', '::1.2.3.4', '1:2:3:4:5:6:7::', '1:2:3:4:5:6:1.2.3.4'],
      [
        '',
        '1.2.3',
        '01.2.3.4',
        '1.2.3.04',
        '0x1.2.3.4',
        '1',
        ' 1.2.3.4',
        '1.2.3.4 ',
        'fe80::1%eth0',
        '[::1]',
        '1::2::3',
        '00001::',
      ],
    ],
    [
      'net_cidr',
      ['10.0.0.1/8', '::/0'],
      [
        '',
        '10/8',
        '10.0/16',
        '10.0.0/24',
        '10.0.0.0/255.0.0.0',
        '10.0.0.0/0.0.0.255',
        '10.0.0.0/255.0.255.0',
        '10.0.0.0/',
        '10.0.0.0/08',
        '10.0.0.0/ 8',
        '::/129',
        '010.0.0.0/8',
        '10.0.0.0/+8',
        'fe80::%e/64',
      ],
    ],
    ['ip_or_cidr', ['1.2.3.4', '1.2.3.4/8'], ['', '1.2.3', 'a/b']],
    [
      'mac_addr',
      ['fa163e0011aa', 'fa16.3e00.11aa', 'fa16:3e00:11aa', 'fa163e-0011aa', 'f:1:3:0:1:a', 'fa163e0011a'],
      ['', 'fa:16-3e:00:11:aa', 'fa:16:3e:00:11:aa:bb:cc', '123'],
    ],
    ['dns_name', ['', 'a.', '1', 'a.1', '1.'], ['.', 'a..', 'A.b', 'a_b', 'a.1.', 'é']],
    ['rel_dns_name', ['', 'a.b', 'a.1'], []],
    ['dns_domain', ['', 'a.', '1.'], ['.', 'a.1.']],
    [
      'iso_8601',
      [
        '2020',
        '2020-1',
        '20200102',
        '2020-1-2',
        '2020-01-02T03',
        '2020-01-02 03:04',
        '2020-01-02T030405Z',
        '2020-01-02T03:04:05,5+01',
      ],
      [
        '',
        '202001',
        '2020-02-30',
        '2020-01-02T24:00:00',
        '2020-01-02T03:04:60',
        '2020-01-02T03:04:05+25:00',
        '2020-01-02Z',
        '2020-W01',
        '0000-01-01',
        '2020-01-02t03',
      ],
    ],
    ['expiration', ['', '2999-01-01'], ['2020-01-01T00:00:00', 'x']],
    [
      'timezone',
      ['', 'UTC', 'utc', 'europe/paris', 'EST', 'CET', 'Etc/GMT+1', 'US/Pacific', 'EST5EDT'],
      ['PST', 'IST', 'GMT+1', '+01:00', 'Z', 'Factory', 'SystemV/EST5', 'US/Pacific-New'],
    ],
    [
      'cron_expression',
      [
        '',
        '* * * * * *',
        '* * * * * 59',
        '@daily',
        '@midnight',
        '* * 31 2 *',
        '* * L * *',
        '* * * jan mon-fri',
        '* * * * 7',
        '5/10 * * * *',
        '*/100 * * * *',
        '* * * * 1#2',
        '* * * * L5',
        'R * * * *',
      ],
      [
        '* * * *',
        '* * * * * * *',
        '@reboot',
        '60 * * * *',
        '* 24 * * *',
        '* * 0 * *',
        '* * * * 8',
        '*/0 * * * *',
        '10-5 * * * *',
        '* * ? * *',
        '* * * * 5L',
        '* * 15W * *',
        '* * * * fri-mon',
        '1,,2 * * * *',
        '* * * 0 *',
        'H * * * *',
        '* * * * +1',
      ],
    ],
  ])('%s judges as Heat 19 does', (name, good, bad) => {
    expect([...good, ...bad].filter((text) => named(name).check(text) === undefined)).toEqual(good);
  });

  test('one that needs a cloud accepts anything, and says why', () => {
    expect(named('nova.flavor').check('m1.imaginary')).toBeUndefined();
    expect(named('nova.flavor').unchecked).toContain('cloud');
  });
});
