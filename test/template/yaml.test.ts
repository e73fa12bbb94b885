import { describe, expect, test } from 'vitest';
import { Diagnostics } from '../../shared/values/diagnostics.ts';
import { readDocument } from '../../shared/syntax/document.ts';
import { LIMITS } from '../../shared/values/limits.ts';
import { nodeValue, type SyntaxNode } from '../../shared/syntax/syntax.ts';
import { jsonText } from '../../shared/values/text.ts';

const read = (text: string, diagnostics = new Diagnostics()) => readDocument('t.yaml', text, diagnostics);
const json = (text: string) => jsonText(nodeValue(read(text)));

describe('data is as Heat reads it', () => {
  test.each([
    ['a:\n  b: {\n  c: 1\n}\nd: 2', '{"a":{"b":{"c":1}},"d":2}'],
    ['a:\n  b: [1,\n2\n]', '{"a":{"b":[1,2]}}'],
    ['a:\n  b: "x\ny\n\nz"', '{"a":{"b":"x y\\nz"}}'],
    ['a: "x"#c\nb: []#c', '{"a":"x","b":[]}'],
    ['a: [-, -x, b:c, d?]', '{"a":["-","-x","b:c","d?"]}'],
    ['a: |\n  x', '{"a":"x"}'],
    ['a:\n|\n x\n', '{"a":"x\\n"}'],
    ['a: |#c\n  x\n  \ty\n', '{"a":"x\\n\\ty\\n"}'],
    ['a: |2-\n    x\n  y\n\n', '{"a":"  x\\ny"}'],
    ['a: >+\n  x\n  y\n\n   z\n  w\n\n', '{"a":"x y\\n\\n z\\nw\\n\\n"}'],
    ['a: one\n  two # c\nb:\tword', '{"a":"one two","b":"word"}'],
    ['a:\n- 1\n- b: 2\n  c:\n- - 3', '{"a":[1,{"b":2,"c":null},[3]]}'],
    ['? a\n: b\n? c', '{"a":"b","c":null}'],
    ['a: [b: 1, {c, "d":2}]', '{"a":[{"b":1},{"c":null,"d":2}]}'],
    ['a: "\\x41\\u00e9\\U0001F680\\/\\\n  b"', '{"a":"Aé🚀/b"}'],
    ["a: 'it''s \\n'", '{"a":"it\'s \\\\n"}'],
    ['%YAML 1.1\n# c\n---\na: 1\n...\n', '{"a":1}'],
    ['\uFEFFa: |\r\n  x\r\n', '{"a":"x\\n"}'],
    ['# nothing', 'null'],
    ['a: [yes, Off, y, ~, 2024-02-29]', '{"a":[true,false,"y",null,"2024-02-29"]}'],
    ['a: [0755, 0x1F, 1_000, 1:30, 089, 80:80, 1e3]', '{"a":[493,31,1000,90,"089","80:80","1e3"]}'],
    ['a: [2., 1:30.5, 1.0e+3, 18446744073709551617]', '{"a":[2.0,90.5,1000.0,18446744073709551617]}'],
    ['{7: a, True: b, ~: c}', '{"7":"a","true":"b","null":"c"}'],
    [
      'a: &x {k: 1, j: 1}\nb: {j: 2, <<: [*x, {k: 3}], "<<": 4}',
      '{"a":{"k":1,"j":1},"b":{"k":1,"j":2,"<<":4}}',
    ],
    ['a: &m\n  &k b: 1\nc: [*m, *k]', '{"a":{"b":1},"c":[{"b":1},"b"]}'],
    ['a: [!!str 1, !!int "2", !!float 3, ! 4, !!map {}, !!seq []]', '{"a":["1",2,3.0,4,{},[]]}'],
    ['a: !!omap [b: 1, c: 2]', '{"a":[["b",1],["c",2]]}'],
    ['%TAG !y! tag:yaml.org,2002:\n--- [!y!str 1, !<tag:yaml.org,2002:str> 2]', '["1","2"]'],
    ['{\n\t"a": 1e3\n}', '{"a":1000.0}'],
    ['{"a": 1e3,} # YAML', '{"a":"1e3"}'],
  ])('%j', (text, expected) => expect(json(text)).toBe(expected));
});

describe('an error names its place and cause', () => {
  test.each([
    ['a:\n\tb: 1', /2:1: .*tab is used for indentation/],
    ['a: x\n\tb: 1', /2:1: .*tab is used for indentation/],
    ['a: note: this', /1:8: .*cannot hold ": "/],
    ['a: %index%', /1:4: .*cannot start with "%"/],
    ['a: [1, 2', /1:4: .*"\[" opened here is never closed/],
    ['a: {b: 1\nc: 2\n', /2:2: .*"\{" opened on line 1, column 4 is not closed/],
    ['a: "x\nb: 1', /1:4: .*" opened here is never closed/],
    ['a: "x\nb: "y"', /2:5: .*quote opened on line 1, column 4/],
    ['a: "x" y', /1:8: .*more text follows/],
    ['a: 1\n---\nb: 2', /2:1: .*second document/],
    ['a: 1\nb:\u00a02', /2:1: .*non-breaking space/],
    ['a: “x: y”', /1:6: .*curly quotes/],
    ['a: b\x1b', /1:5: .*control character U\+001B/],
    ['a:\n    b: 1\n  c: 2', /3:3: .*indentation/],
    ['a: 1\n- b', /2:1: .*item of a list is indented like a key/],
    ['a: - b', /1:4: .*list cannot start on the line of its key/],
    ['a: "C:\\dir"', /1:7: .*"\\d" does not start a valid escape/],
    ['a: {{ x }}', /1:5: .*key cannot be a list or a map/],
    ['a: &name 1\nb: *nmae', /2:4: .*Did you mean "name"/],
    ['a: &x [*x]', /1:8: .*inside the node that it repeats/],
    ['a: &x 1\nb: &x 2', /2:4: .*defined twice/],
    ['<<: 1', /1:1: .*merges only a map/],
    ['a: !Base64 !Sub x', /1:12: .*second tag/],
    ['!Ref a: 1', /1:1: .*key cannot have the tag !Ref/],
    ['a: !!set {b}', /1:4: The tag !!set is not supported/],
    ['a: !!binary YQ==', /1:4: The tag !!binary is not supported/],
    ['a: !!int x', /1:4: .*cannot be read as !!int/],
    ['a: !!str [x]', /1:4: .*cannot be read as !!str/],
  ])('%j', (text, expected) => expect(() => read(text)).toThrow(expected));
});

test('every node and key has its place', () => {
  const places = (node: SyntaxNode): string[] => [
    `${node.tag ?? node.kind} ${node.at.line}:${node.at.column}`,
    ...(node.kind === 'list' ? node.items.flatMap(places) : []),
    ...(node.kind === 'map' ? [...node.entries] : []).flatMap(([key, { at, node: value }]) => [
      `${key} ${at.line}:${at.column}`,
      ...places(value),
    ]),
  ];
  expect(places(read('# c\na:\n  - "x"\n  - !Ref y\nb: {\nc: 1}\nd: |\n  z')).join(', ')).toBe(
    'map 2:1, a 2:1, list 3:3, scalar 3:5, !Ref 4:5, b 5:1, map 5:4, c 6:1, scalar 6:4, d 7:1, scalar 7:4',
  );
});

describe('limits', () => {
  const chain = (count: number, link: (previous: string) => string, first = 'x') =>
    [
      `k0: &k0 ${first}`,
      ...Array.from({ length: count }, (_, i) => `k${i + 1}: &k${i + 1} ${link(`*k${i}`)}`),
    ].join('\n');

  test.each([
    ['brackets', () => `a: ${'['.repeat(100_000)}`, /levels of nesting/],
    ['dashes', () => '- '.repeat(100_000), /levels of nesting/],
    ['explicit keys', () => '? '.repeat(100_000), /levels of nesting/],
    ['depth through aliases', () => chain(200, (alias) => `[${alias}]`), /levels of nesting/],
    ['nodes through aliases', () => chain(40, (alias) => `[${alias}, ${alias}]`), /2000000 nodes/],
    [
      'nodes through merges',
      () => chain(40, (alias) => `{a: {<<: ${alias}}, b: {<<: ${alias}}}`, '{}'),
      /nodes/,
    ],
    [
      'text through aliases',
      () => chain(10, (alias) => `[${alias}, ${alias}]`, 'x'.repeat(1e5)),
      /characters/,
    ],
    ['an integer', () => `a: ${'9'.repeat(1e6)}`, /1:4: .*4300 digits/],
    ['a base 60 integer', () => `a: 1${':1'.repeat(1e6)}`, /4300 digits/],
    ['a file', () => 'x'.repeat(LIMITS.fileSize + 1), /file is past the limit/],
  ])('%s', (_name, text, expected) => expect(() => read(text())).toThrow(expected));

  test('nesting up to the limit is read, in YAML and JSON alike', () => {
    const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);
    for (const prefix of ['', '# YAML\n']) {
      expect(json(prefix + nested(LIMITS.nesting))).toBe(nested(LIMITS.nesting));
      expect(() => read(prefix + nested(LIMITS.nesting + 1))).toThrow(/levels of nesting/);
    }
  });

  test.each(['1', '1:', '1_', '0.1', 'a '])('a very long scalar made of %j stays text', (unit) => {
    const text = `${unit.repeat(1e6)}x`;
    expect(nodeValue(read(text)) === text).toBe(true);
  });
});
