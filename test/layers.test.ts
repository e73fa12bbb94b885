// Holds the import graph to the layers of docs/architecture.md.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const ENGINE =
  'runtime lookups live lifecycle moves exports planner archives operations steps queries requests api';
const PURE = 'values syntax template environment definition check state plan protocol'.split(' ');
const CORE = [...PURE, 'store', ...ENGINE.split(' ').map((name) => `engine/${name}`)].map(
  (name) => `shared/${name}/`,
);
const AROUND = 'plugin.ts builtins/ adapters/ setup.ts assembly.ts index.ts'
  .split(' ')
  .map((name) => `shared/${name}`);

/** Each imports only itself and those before it. */
const LAYERS = [...CORE, ...AROUND, 'lambdas/', 'infra/', 'cli/', 'web/'];

const root = fileURLToPath(new URL('..', import.meta.url));
const sources = new Map(
  ['shared', 'lambdas', 'infra', 'cli', 'web']
    .flatMap((top) =>
      readdirSync(join(root, top), { recursive: true }).map((name) => `${top}/${String(name)}`),
    )
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => [file, readFileSync(join(root, file), 'utf8')]),
);

/** Of types too, which a bundler would leave out. */
const imports = [...sources].flatMap(([file, text]) =>
  [
    ...text.matchAll(
      /(?:^import |^(?:import|export|\})[^'\n]* from |\bimport\(|^declare module )'([^']+)'/gm,
    ),
  ].map(([, name]) => ({
    file,
    target: name.startsWith('.') ? relative(root, join(root, dirname(file), name)) : name,
  })),
);
const own = imports.filter(({ target }) => sources.has(target));

const layerOf = (file) => LAYERS.findIndex((layer) => file.startsWith(layer));
const isCore = (file) => CORE.some((layer) => file.startsWith(layer));
const shown = (edges) => edges.map(({ file, target }) => `${file} imports ${target}`);

test('every file is in a layer, and imports none after its own', () => {
  expect(own.length).toBeGreaterThan(sources.size);
  expect([...sources.keys()].filter((file) => layerOf(file) < 0)).toEqual([]);
  expect(shown(own.filter(({ file, target }) => layerOf(target) > layerOf(file)))).toEqual([]);
});

test('no folders import each other, however indirectly', () => {
  const folderOf = (file) => (dirname(file) === 'shared' ? file : dirname(file));
  let edges = own.filter(({ file, target }) => folderOf(file) !== folderOf(target));
  for (let before; before !== edges.length;) {
    before = edges.length;
    const importers = new Set(edges.map(({ file }) => folderOf(file)));
    const imported = new Set(edges.map(({ target }) => folderOf(target)));
    edges = edges.filter(
      ({ file, target }) => importers.has(folderOf(target)) && imported.has(folderOf(file)),
    );
  }
  expect(shown(edges)).toEqual([]);
});

test('a built-in has of the core only what the package gives to any plugin', () => {
  expect(
    shown(own.filter(({ file, target }) => file.startsWith('shared/builtins/') && isCore(target))),
  ).toEqual([]);
  expect(sources.get('shared/index.ts')).toContain("export * from './plugin.ts'");
  // The package's types leave such members out.
  const hidden = own.filter(
    ({ file, target }) => file === 'shared/plugin.ts' && sources.get(target).includes('@internal'),
  );
  expect(shown(hidden)).toEqual([]);
});

test('the core names no cloud, template format or resource type', () => {
  const NAMES =
    /\b(?:AWS|OS|Fn)::|(?<![a-z])(?:aws|cfn|hot|heat|openstack|cloudformation)(?![a-z])|Aws|Cfn|Heat|\b(?:AWS|CFN|HOT)/g;
  const named = [...sources]
    .filter(([file]) => isCore(file))
    .flatMap(([file, text]) => {
      const code = text.replace(/\/\*\*[^]*?\*\/|^\s*\/\/.*/gm, '');
      return (code.match(NAMES) ?? []).map((name) => `${file}: ${name}`);
    });
  expect(named).toEqual([]);
});

test('the layers before the store do no I/O', () => {
  const HARMLESS = ['node:buffer', 'node:crypto', 'node:vm', 'fastest-levenshtein', 'lru-cache'];
  const isPure = (file) => PURE.some((name) => file.startsWith(`shared/${name}/`));
  expect(
    shown(
      imports.filter(
        ({ file, target }) => isPure(file) && !sources.has(target) && !HARMLESS.includes(target),
      ),
    ),
  ).toEqual([]);
});
