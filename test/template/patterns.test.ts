import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Diagnostics } from '../../shared/values/diagnostics.ts';
import { compilePattern } from '../../shared/values/patterns/pattern.ts';

const r = String.raw;

function codeOf(work) {
  const diagnostics = new Diagnostics();
  diagnostics.attempt(work);
  return diagnostics.errors[0]?.code;
}

describe('matchesWhole', () => {
  test.each([
    ['[a-z]+', 'abc', 'abc1'],
    ['a$', 'a', 'a\n'],
    ['a$\n', 'a\n', 'a'],
    [r`\Aa\Z\n?`, 'a', 'a\n'],
    ['.', '\r', '\n'],
    ['.', '😀', '😀😀'],
    ['a{,2}', '', 'aaa'],
    ['a{}b{x', 'a{}b{x', 'ab'],
    [r`\w\d\s`, 'é٣\u00a0', '-1 '],
    [r`(?a)\w`, 'e', 'é'],
    [r`é\b.`, 'é-', 'éa'],
    [r`\_\@\-\ `, '_@- ', r`\_@- `],
    [r`[^\W\d]+`, 'aé', 'a1'],
    ['[]a-]+', ']-a', 'b'],
    [r`\x41\101\u0041\U00000041`, 'AAAA', 'aaaa'],
    ['(?P<mark>[*_]).(?P=mark)', '*a*', '*a_'],
    [r`(.)\1`, 'xx', 'xy'],
    [r`(?=.*\d)(?!.*x).+(?<!-)`, 'a1', 'a1-'],
    ['(?i)straße', 'STRAßE', 'strase'],
    ['a(?i:[b-c]é)d', 'aCÉd', 'aCÉD'],
    ['(?i)a(?-i:b)', 'Ab', 'AB'],
    ['(?x) a + # some\n [ ]b', 'aa b', 'a a b'],
    ['(?ms)a$.^b', 'a\nb', 'a\rb'],
    ['(?>a+)b|a++a', 'aab', 'aa'],
    [r`\p{L}\p{Alnum}\P{Digit}\p{IsGreek}`, 'é1xα', 'ééxα'],
    [r`[\w-.]+`, 'a-.', ','],
    [r`(?<n>a)\k<n>\Q.*\E\z`, 'aa.*', 'aab'],
  ])('%j accepts %j and refuses %j', (source, good, bad) => {
    const pattern = compilePattern(source);
    expect([pattern.matchesWhole(good), pattern.matchesWhole(bad)]).toEqual([true, false]);
  });

  test.each(['a|ab', '[ab]+?'])('only canMatchWhole backtracks to reach the end with %s', (source) => {
    const pattern = compilePattern(source);
    expect([pattern.matchesWhole('ab'), pattern.canMatchWhole('ab')]).toEqual([false, true]);
  });
});

test('flags are part of what is cached', () => {
  expect(compilePattern('^b.').occursIn('a\nB\n')).toBe(false);
  expect(compilePattern('^b.', { ignoreCase: true, multiLine: true, dotAll: true }).occursIn('a\nB\n')).toBe(
    true,
  );
});

test('search gives the place of each match and group', () => {
  expect(compilePattern(r`(?>\w)(x)?(\d)`).search('-a1 b2', 1)).toEqual([
    { text: 'a1', start: 1, end: 3, groups: [undefined, { text: '1', start: 2, end: 3 }] },
  ]);
});

test.each([
  ['x*', 'ax😀', ['', 'x', '', '']],
  ['(?!.)', '😀😀', ['']],
  ['a*?', 'ab', ['', 'a', '', '']],
])('search treats the empty matches of %s as Python does', (source, text, expected) => {
  expect(
    compilePattern(source)
      .search(text, Infinity)
      .map((match) => match.text),
  ).toEqual(expected);
});

test.each([
  '(',
  ')',
  '[a',
  '*',
  'a**',
  '^*',
  'a{2,1}',
  '[z-a]',
  r`\q`,
  '\\',
  r`\1(a)`,
  '(?P<a>)(?P<a>)',
  r`\p{Nope}`,
  '(a)(?(1)b)',
])('%s is refused', (source) => expect(codeOf(() => compilePattern(source))).toBe('pattern'));

test.each([
  ['backtracking', '(a+)+$'],
  ['nesting', '('.repeat(5000)],
  ['length', 'a'.repeat(30_000)],
  ['Unicode classes', r`\b`.repeat(1000)],
])('there is a limit on %s', (_, source) => {
  expect(codeOf(() => compilePattern(source).matchesWhole(`${'a'.repeat(60)}!`))).toBe('limit');
});

test('any pattern either works or is called a bad pattern', () => {
  const pieces =
    r`( ) (?: (?P<n> (?<= (?i) (?i: (?> [ ] ^ $ - \ \b \W \1 \p{L} { } 2 , * + ? | . a é 😀`.split(' ');
  const sources = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 8 });
  fc.assert(
    fc.property(sources, (source) => {
      expect([undefined, 'pattern']).toContain(codeOf(() => compilePattern(source).search('a-2a', Infinity)));
    }),
    { seed: 3, numRuns: 2000 },
  );
});
