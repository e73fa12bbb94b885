import { expect, test } from 'vitest';
import { readConfig } from '../../infra/config/config.ts';
import { HOT, workspaces } from './calor.ts';

const workspace = workspaces();

const shout = (name: string) => `
import { fromJs, type Plugin } from 'calor-engine';
export default {
  name: '${name}',
  resources: [{
    type: 'My::Shout',
    properties: { text: { type: 'string' } },
    attributes: { loud: {} },
    create: ({ properties }) => ({ done: true, attributes: { loud: fromJs([properties.string('text')?.toUpperCase()]) } }),
  }],
} satisfies Plugin;`;

const TEMPLATE = `${HOT}resources: {r: {type: My::Shout, properties: {text: hi}}}
outputs: {loud: {value: {get_attr: [r, loud]}}}`;

test('a TypeScript plugin serves both validate and up', async () => {
  const here = workspace({
    'set up/calor.config.json': '{"plugins": ["lib/shout.ts"]}',
    'set up/lib/shout.ts': shout('first'),
    'set up/t.yaml': TEMPLATE,
  });
  await here.ok(['validate', 'set up/t.yaml', '--config', 'set up/calor.config.json']);
  const { stdout } = await here.ok('up demo t.yaml --json', 'set up');
  expect(JSON.parse(stdout).outputs).toEqual({ loud: ['HI'] });
});

test("a plugin's stray rejection is reported, and the operation completes", async () => {
  const stray = "create: ({ properties }) => (void Promise.reject(new Error('forgotten')), 0) || (";
  const here = workspace({
    'calor.config.json': '{"plugins": ["./a.ts"]}',
    'a.ts': shout('first').replace('create: ({ properties }) => (', stray),
    't.yaml': TEMPLATE,
  });
  const { stdout, stderr } = await here.ok('up demo t.yaml --json');
  expect(JSON.parse(stdout).outputs).toEqual({ loud: ['HI'] });
  expect(stderr).toContain('forgotten');
});

test('two plugins that claim one name are an error', async () => {
  const here = workspace({
    'calor.config.json': '{"plugins": ["./a.ts", "./b.ts"]}',
    'a.ts': shout('first'),
    'b.ts': shout('second'),
  });
  expect(await here.run('list')).toMatchObject({
    status: 1,
    stderr: 'error: The plugins "first" and "second" both claim the resource type "My::Shout"\n',
  });
});

test('a module that is no plugin is named', async () => {
  const here = workspace({
    'calor.config.json': '{"plugins": ["./a.ts"]}',
    'a.ts': 'export const x = 1;',
    't.yaml': HOT,
  });
  const { status, stderr } = await here.run('validate t.yaml');
  expect(status).toBe(1);
  expect(stderr).toContain('a.ts could not be loaded: its default export must be an object with a "name"');
});

const COMMON_JS = `{ name: 'old', functions: [{ names: ['where'], result: () =>
  require('calor-engine').fromJs([require('node:path').basename(__dirname), require('node:path').basename(__filename)]) }] }`;

test.each([
  ['written by hand', `module.exports = ${COMMON_JS};`],
  [
    'compiled',
    `Object.defineProperty(exports, '__esModule', { value: true }); exports.default = ${COMMON_JS};`,
  ],
])('a CommonJS plugin that is %s can use the engine, and knows where it lies', async (_how, source) => {
  const here = workspace({
    'calor.config.json': '{"plugins": ["./lib/old.cjs"]}',
    'lib/old.cjs': source,
    't.yaml': `${HOT}outputs: {at: {value: {where: []}}}`,
  });
  expect(JSON.parse((await here.ok('up demo t.yaml --json')).stdout).outputs).toEqual({
    at: ['lib', 'old.cjs'],
  });
});

test('each file of a plugin finds the files beside it', async () => {
  const here = workspace({
    'calor.config.json': '{"plugins": ["./a.ts"]}',
    'a.ts': `import word from './lib/word.cjs';
      export default { name: 'a', functions: [{ names: ['word'], result: (): string => word + import.meta.url.slice(-5) }] };`,
    'lib/word.cjs': "module.exports = require('node:fs').readFileSync(`${__dirname}/word.txt`, 'utf8');",
    'lib/word.txt': 'near',
    't.yaml': `${HOT}outputs: {word: {value: {word: []}}}`,
  });
  expect(JSON.parse((await here.ok('up demo t.yaml --json')).stdout).outputs).toEqual({ word: 'near/a.ts' });
});

test.each([
  ["functions: [{ name: 'f', result() {} }]", 'functions[0] needs "names", which is a list of text'],
  ["functions: [{ names: ['f'] }]", 'functions[0] needs "result" or "choose", which is a function'],
  ["resources: [{ type: 'A::B', create() {} }]", 'resources[0] needs "properties", which is an object'],
  [
    "resources: [{ type: 'A::B', properties: { x: null } }]",
    'resources[0] needs "properties", which is an object of schemas',
  ],
  [
    "functions: [{ names: ['f'], result() {}, validate: true }]",
    'functions[0] needs "validate", which is a function if',
  ],
  ['constraints: [null]', 'constraints[0] needs "name", which is text'],
  ['catalogs: {}', '"catalogs" must be a list'],
])('a plugin with %s is refused by file and member', async (members, message) => {
  const here = workspace({
    'calor.config.json': '{"plugins": ["./a.js"]}',
    'a.js': `export default { name: 'a', ${members} };`,
    't.yaml': HOT,
  });
  expect((await here.run('validate t.yaml')).stderr).toContain(`a.js could not be loaded: its ${message}`);
});

test('packages are found beside the file, however they export', () => {
  const here = workspace({
    'calor.config.json':
      '\uFEFF{"plugins": ["plain", "@scope/modern"], "maxStackDepth": 8, "region": "eu-west-1"}',
    'node_modules/plain/index.js': '',
    'node_modules/@scope/modern/package.json': '{"type": "module", "exports": {"import": "./main.js"}}',
    'node_modules/@scope/modern/main.js': '',
  });
  expect(readConfig(here.path('calor.config.json'))).toEqual({
    plugins: [here.path('node_modules/plain/index.js'), here.path('node_modules/@scope/modern/main.js')],
    maxStackDepth: 8,
    region: 'eu-west-1',
  });
});

test.each([
  ['{"plugin": []}', '1:2: There is no setting "plugin". Did you mean "plugins"?'],
  ['{"plugins": "a.ts"}', '1:13: "plugins" must be a list'],
  ['{"plugins": ["./absent.ts"]}', '1:14: The plugin "./absent.ts" could not be found'],
  ['{"maxStackDepth": -1}', '1:19: "maxStackDepth" must be a whole number'],
  ['{"region": "us east"}', '1:12: "region" must be the name of a region'],
  ['[]', '1:1: The configuration must be a JSON object'],
  ['{"region": "a",}', '1:16: Expected text in double quotes'],
])('%s is refused', (text, message) => {
  const here = workspace({ 'c.json': text });
  expect(() => readConfig(here.path('c.json'))).toThrow(`c.json:${message}`);
});
