// The build's rewriting of object literals, which must change nothing but their speed.
import { runInThisContext } from 'node:vm';
import { expect, test } from 'vitest';
import { withSharedShapes } from '../../scripts/object-shapes.js';

const run = (script) => runInThisContext(`(() => { ${script} })()`);
const described = (object) => [Object.getPrototypeOf(object), Object.entries(object)];

test.each([
  ['return { ...{ b: 1, a: 2 }, c: { ...null, d: 3 }, b: 4 }', 2],
  [`return { ...JSON.parse('{"__proto__": {"polluted": 1}}'), a: 1 }`, 1],
  ['return { ...{ a: 1 }, __proto__: null }', 0],
  [`return { ...{ a: 1 }, '__proto__': null }`, 0],
  ['const { ...rest } = { a: 1 }; return { ...rest }', 0],
  ['return { text: "{ ...a, b }", more: `{ ...a, b }`, pattern: /{ ...a, b }/ }', 0],
  ['let n = 0; const b = 5; return { z: n++, ...{ a: n++ }, b, a: (n++, n), [n++]: 1, ...null, c: n }', 0],
  ['return { ...{ a: 1 }, b: { ...{ c: 1 }, d: { ...null, e: 1 } }, f: 2, }', 3],
  ['let n = 0; const o = { ...null, a: 1, get b() { return n } }; n++; return o', 1],
  [
    'const o = { ...null, a: 1, b() { return super.c } }; return { b: Object.setPrototypeOf(o, { c: 2 }).b() }',
    1,
  ],
  ['return { name: { ...null, named: () => 1 }.named.name }', 1],
])('%s gives the same object', (script, literals) => {
  const rewritten = withSharedShapes(`function f() { ${script} }`);
  expect(rewritten.split('Object.prototype').length - 1).toBe(literals);
  expect(described(run(`${rewritten}; return f()`))).toEqual(described(run(script)));
});

test('properties that follow a spread are spread too', () => {
  expect(withSharedShapes('f({ a, ...b, c, d: 1 })')).toBe('f({ a, ...b, ...{ c, d: 1 } })');
});
