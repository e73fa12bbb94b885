import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Diagnostics } from '../../shared/values/diagnostics.ts';
import { decodeText, readDocument } from '../../shared/syntax/document.ts';
import { parseJson } from '../../shared/syntax/json.ts';
import { nodeValue } from '../../shared/syntax/syntax.ts';
import { jsonText } from '../../shared/values/text.ts';
import { fromJs } from '../../shared/values/values.ts';

const PIECES = [
  '[]{},:-?#|>"\'\\%@&*!\t\n\r \x85\u2028\uFEFF\u00a0\0'.split(''),
  ['a', '1', '0x', '1:3', '.', 'e+9', 'k: ', '- ', '? ', '\n  ', '&a ', '*a', '<<: ', '---', '...', '|2-'],
  ['!!int ', '!!float ', '!!omap ', '!Ref ', '!<', '\\u', '\\U00110000', '\ud800'],
  ['%YAML 1.1\n', '%TAG ! x\n'],
].flat();

/** Anything but a TemplateError is thrown on. */
function unplacedMistakes(work: (diagnostics: Diagnostics) => unknown) {
  const diagnostics = new Diagnostics();
  diagnostics.attempt(() => work(diagnostics));
  return diagnostics.list.filter(({ at }) => !at || at.line < 1 || at.column < 1);
}

test('no text makes a reader throw anything but a placed TemplateError', () => {
  const soup = fc
    .array(fc.constantFrom(...PIECES), { maxLength: 25, size: 'max' })
    .map((parts) => parts.join(''));
  fc.assert(
    fc.property(fc.oneof({ arbitrary: soup, weight: 9 }, fc.string({ unit: 'binary' })), (text) => {
      expect(unplacedMistakes((diagnostics) => readDocument('t', text, diagnostics))).toEqual([]);
      expect(unplacedMistakes(() => parseJson(text))).toEqual([]);
    }),
    { seed: 1, numRuns: 10_000 },
  );
});

test('nor do any bytes', () => {
  fc.assert(
    fc.property(fc.uint8Array(), (bytes) => {
      expect(
        unplacedMistakes((diagnostics) => readDocument('t', decodeText('t', bytes), diagnostics)),
      ).toEqual([]);
    }),
    { seed: 2, numRuns: 1_000 },
  );
});

test('what is written as JSON reads back the same, as JSON and as YAML', () => {
  const scalar = fc.oneof(fc.string(), fc.bigInt(), fc.boolean(), fc.constantFrom(null, 1.5));
  const { data } = fc.letrec((tie) => ({
    data: fc.oneof({ maxDepth: 3 }, scalar, fc.array(tie('data')), fc.dictionary(fc.string(), tie('data'))),
  }));
  fc.assert(
    fc.property(data, fc.constantFrom(0, 2), (plain, indent) => {
      const text = jsonText(fromJs(plain), { indent });
      expect(jsonText(parseJson(text), { indent })).toBe(text);
      expect(jsonText(nodeValue(readDocument('t', `# YAML\n${text}`, new Diagnostics())), { indent })).toBe(
        text,
      );
    }),
    { seed: 3, numRuns: 300 },
  );
});

test('JSON keeps digits, floats and the order of keys', () => {
  const text = '{"10":9007199254740993,"__proto__":1.0,"2":[]}';
  expect(jsonText(parseJson(text))).toBe(text);
});

test.each([
  ['{"a": 1\n "b": 2}', /2:2: Expected "," or "\}"/],
  ['{"a": "x', /1:7: This text is not closed/],
  ['[1] 2', /1:5: Expected the end/],
  ['9'.repeat(5_000), /4300 digits/],
])('bad JSON %#', (text, expected) => expect(() => parseJson(text)).toThrow(expected));

test('UTF-16 is decoded with or without a byte order mark', () => {
  for (const text of ['a: é', '\uFEFFa: é']) {
    expect(decodeText('t', Buffer.from(text, 'utf16le'))).toBe('a: é');
    expect(decodeText('t', Buffer.from(text, 'utf16le').swap16())).toBe('a: é');
  }
  expect(() => decodeText('t', Buffer.from('a:\n  é', 'latin1'))).toThrow(/t:2:3: .*not valid UTF-8/);
});
