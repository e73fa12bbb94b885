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
])('%s gives the same object', (script, literals) => {
  const rewritten = withSharedShapes(`function f() { ${script} }`);
  expect(rewritten.split('Object.prototype').length - 1).toBe(literals);
  expect(described(run(`${rewritten}; return f()`))).toEqual(described(run(script)));
});
