import { describe, expect, test } from 'vitest';
import { evaluateYaql } from '../../shared/builtins/yaql/index.ts';
import { jsonText } from '../../shared/values/text.ts';
import { fromJs } from '../../shared/values/values.ts';

const data = fromJs({
  hosts: [
    { name: 'web', cpus: 2, tags: ['a'] },
    { name: 'db', cpus: 8, tags: ['a', 'b'] },
    { name: 'mq', cpus: 2, tags: [] },
  ],
  ports: { http: 80, ssh: 22 },
});

const answer = (expression) => jsonText(evaluateYaql(expression, data), { spaced: true });

// Every answer in this table is the one that Python's yaql 2.0 gives.
const AS_IN_PYTHON = {
  syntax: [
    ['1 + 2 * 3 - -4', '11'],
    ['not 1 > 2 and 0 or last', '"last"'],
    ['-[5][0]', '-5'],
    ["['a\\tb\\x41\\q', \"it's\", `\\d\\``]", '["a\\tbA\\\\q", "it\'s", "\\\\d`"]'],
    ['null?.len()', 'null'],
    ['$nothing', 'null'],
    ["'a b c'.split(,1)", '["a", "b c"]'],
    ['{1 => a, 1.0 => b, null => c, 2.5 => d}', '{"1": "b", "null": "c", "2.5": "d"}'],
    ['$.data.ports[ftp, 21]', '21'],
    ["{'__proto__' => 1}.get(constructor)", 'null'],
  ],
  numbers: [
    ['[7 / -2, 7.0 / 2, -7 mod 3, 7.5 mod -2]', '[-4, 3.5, 2, -0.5]'],
    ['pow(2, 70) + 1', '1180591620717411303425'],
    ['[pow(2, -2), pow(3, 200, 7), pow(3, -1, 7)]', '[0.25, 2, 5]'],
    ['[round(2.5), round(2.675, 2), round(350, -2)]', '[2.0, 2.67, 400]'],
    [
      "[int(' -1_0 '), int(-2.9), float('1e3'), hex(-31), abs(-2), sign(-0.5)]",
      '[-10, -2, 1000.0, "-0x1f", 2, -1]',
    ],
    [
      '[bitwiseAnd(6, 3), bitwiseOr(6, 3), bitwiseXor(6, 3), bitwiseNot(6), shiftBitsLeft(3, 2), shiftBitsRight(-3, 1)]',
      '[2, 7, 5, -7, 12, -2]',
    ],
    [
      "[1 = 1.0, 1 = true, '1' = 1, null < 0, {a => 1, b => 2} = {b => 2, a => 1}]",
      '[true, true, false, true, true]',
    ],
  ],
  text: [
    [
      "['a😀b'.len(), 'a😀b'.indexOf(b), 'a😀b'.substring(-2, 1), abab.lastIndexOf(a, 0, 2)]",
      '[3, 2, "😀", 0]',
    ],
    ["[' a  b c '.split(maxSplits => 1), 'a:b:c'.rightSplit(':', 1)]", '[["a", "b c "], ["a:b", "c"]]'],
    [
      "['-a-'.trimLeft('-'), ' '.norm(), ' '.isEmpty(), Ab.toUpper(), ab * 2]",
      '["a-", null, true, "AB", "abab"]',
    ],
    [
      "[aaa.replace(a, '$&', 2), ab.replace({a => 1, b => null}), ab.replace('', '.')]",
      '["$&$&a", "1null", ".a.b."]',
    ],
    [
      "[str([1, a]), str({a => [true]}), str('a b'.split()), [1.0, null].join('/')]",
      '["(1, \'a\')", "{\'a\': (True,)}", "[\'a\', \'b\']", "1.0/null"]',
    ],
    ["'{1}{0[0]} {x!r} {{}}'.format([a], true, x => y)", '"Truea \'y\' {}"'],
    [
      "format('{:*^7}|{:+08,d}|{:#x}|{:.1f}|{:.2e}|{:g}|{:.0%}|{:>{}}', a, 1234, 255, 0.25, 1234.5, 0.00001, 0.5, b, 3)",
      '"***a***|+001,234|0xff|0.2|1.23e+03|1e-05|50%|  b"',
    ],
  ],
  patterns: [
    ["[eth0 =~ `\\d`, eth0 !~ '^e', regex(E, ignoreCase => true).matches(eth0)]", '[true, false, true]'],
    [
      "regex('(a)(x)?').search('😀a', [$, $3])",
      '[{"value": "a", "start": 1, "end": 2}, {"value": null, "start": -1, "end": -1}]',
    ],
    ['regex(`\\d+`).searchAll(a1b22, int($.value))', '[1, 22]'],
    ["'a1b2c'.split(regex(`(\\d)`), 1)", '["a", "1", "b2c"]'],
    ["'k=v'.replace(regex(`(?P<key>\\w)=(\\w)`), `\\2=\\g<key>`)", '"v=k"'],
    ["regex('[a-z]').replaceBy(a1b, $.value.toUpper())", '"A1B"'],
    ["escapeRegex('a.b c/d')", '"a\\\\.b\\\\ c/d"'],
  ],
  queries: [
    ['$.data.hosts.where($.cpus < 4).name', '["web", "mq"]'],
    ['$.data.hosts.selectMany($.tags).distinct()', '["a", "b"]'],
    ['$.data.hosts.orderByDescending($.cpus).thenBy($.name).name', '["db", "mq", "web"]'],
    ["$.data.hosts.groupBy($.cpus, $.name, $.join('+'))", '[[2, "web+mq"], [8, "db"]]'],
    ['$.data.hosts.groupBy($.cpus, $.cpus, [$[0], $[1].sum()])', '[[2, 4], [8, 8]]'],
    ['[1, 2].join([2, 3], $1 < $2, $1 * $2)', '[2, 3, 6]'],
    [
      '[$.data.hosts.cpus.sum(), [].max(0), [b, a].min(), [0].any(), [0].all(), [].first(null), [4].single()]',
      '[12, 0, "a", true, false, null, 4]',
    ],
    ['range(1, 5).accumulate($1 * $2)', '[1, 2, 6, 24]'],
    ['sequence(5, 5).skipWhile($ < 12).skip(1).take(2)', '[20, 25]'],
    ['[a, b].cycle().zip(range(3))', '[["a", 0], ["b", 1], ["a", 2]]'],
    ['generate(1, $ < 9, $ * 2, str($))', '["1", "2", "4", "8"]'],
    ['generateMany(1, [$ * 2, $ * 2 + 1].where($ < 6), depthFirst => true)', '[1, 2, 4, 5, 3]'],
    ['[].defaultIfEmpty([1].select($ + 1).memorize())', '[2]'],
  ],
  collections: [
    ['list(1, range(2), [3])', '[1, 0, 1, [3]]'],
    ['[1, [2, [3]]].flatten().reverse().enumerate(1)', '[[1, 3], [2, 2], [3, 1]]'],
    [
      '[[1, 2].insert(-1, x), [1, 2].insertMany(9, [x]), [1, 2, 3].delete(1), [1, 2, 3].replace(0, x, 2)]',
      '[[1, "x", 2], [1, 2, "x"], [1, 3], ["x", 3]]',
    ],
    [
      '[range(3).slice(2), range(3).splitAt(1), range(4).splitWhere($ = 1), range(4).sliceWhere($ > 0)]',
      '[[[0, 1], [2]], [[0], [1, 2]], [[0], [2, 3]], [[0], [1, 2, 3]]]',
    ],
    ['[1].zipLongest([a, b], default => 0)', '[[1, "a"], [0, "b"]]'],
    ['$.data.ports.set(dns => 53).delete(ssh) + {a => 1}', '{"http": 80, "dns": 53, "a": 1}'],
    ['dict($.data.ports.items().select([$[1], $[0]]))', '{"80": "http", "22": "ssh"}'],
    [
      '{a => {l => [1, 2], n => 1}}.mergeWith({a => {l => [2, 3], n => 2}}, itemMerger => $1 + $2)',
      '{"a": {"l": [1, 2, 3], "n": 3}}',
    ],
    [
      '[set(3, 1) + set(2), set(1, 2) - set(1), set(1, 2).intersect(set(2)), set(1).symmetricDifference(set(2)), set(1) < set(1, 2)]',
      '[[1, 2, 3], [2], [2], [1, 2], true]',
    ],
  ],
  control: [
    ['switch(false => 1 / 0, 1 => b, 1 / 0 => c)', '"b"'],
    [
      '[coalesce(null, 0, 1 / 0), selectCase(false, true).switchCase(1 / 0, b), examine(0, a), selectAllCases(0, a)]',
      '[0, "b", [false, true], [1]]',
    ],
    ['let(2, n => 3) -> [1].select($ + $n)', '[4]'],
    ['[1, 2].unpack(a, b) -> with($b) -> $ - $a', '1'],
    ['def(fact, switch($ < 2 => 1, true => $ * fact($ - 1))) -> fact(20)', '2432902008176640000'],
    ["call(split, [], {separator => '-'}, 'a-b').assert($.len() = 2)", '["a", "b"]'],
  ],
  dates: [
    [
      "(datetime(2024, 2, 28, 23) + timespan(hours => 2)).format('%a %d %b %Y %H:%M %j')",
      '"Thu 29 Feb 2024 01:00 060"',
    ],
    ["(datetime('2024-03-01T00:00:00+02:00') - datetime('29/02/2024', '%d/%m/%Y')).hours", '22.0'],
    [
      '[str(timespan(-1, 2) * 2), datetime(86400).replace(year => 2000).weekday, datetime(1970, 1, 2).timestamp]',
      '["-2 days, 4:00:00", 6, 86400.0]',
    ],
  ],
};

describe.each(Object.entries(AS_IN_PYTHON))('%s', (_, rows) => {
  test.each(rows)('%s', (expression, expected) => expect(answer(expression)).toBe(expected));
});

describe('the documented differences', () => {
  test.each([
    ['$.data.ports.items()', '[["http", 80], ["ssh", 22]]'],
    ['set(b, a, [1])', '["b", "a", [1]]'],
    ['let(s => range(3)) -> [$s.len(), $s.len()]', '[3, 3]'],
    ["'a b'.split() = [a, b]", 'true'],
    ['not(false) and(true)', 'true'],
    ["regex('(?P<n>b)').search(ab, $n.start)", '1'],
    ['str(datetime(2020, 1, 2, offset => timespan(hours => 2)).utc)', '"2020-01-01 22:00:00+00:00"'],
    [
      '[datetime(2020, 1, 2), timespan(1), regex(a)]',
      `["2020-01-02T00:00:00.000000", "1 day, 0:00:00", "re.compile('a')"]`,
    ],
  ])('%s', (expression, expected) => expect(answer(expression)).toBe(expected));
});
