// Builds the `calor` command: a launcher, and the one script that it runs.
import { hash } from 'node:crypto';
import * as fs from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { withSharedShapes } from './object-shapes.js';

export const SCHEMAS = 'shared/builtins/aws/schemas';

export const FOR_NODE = {
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  external: [
    '@aws-cdk/*',
    '@aws-sdk/*',
    '@smithy/*',
    'aws-cdk-lib',
    'constructs',
    'esbuild',
    'fs-native-extensions',
    'lmdb',
  ],
  logLevel: 'warning',
};

/** Has a module that is costly to load and seldom used loaded by `require` when an export is first read. */
function deferred(filter, specifier, names) {
  const getters = names.map((name) => `get ${name}() { return nodeRequire('${specifier}').${name}; }`);
  const contents = `module.exports = { ${getters.join()} };`;
  const setup = (on) => {
    on.onResolve({ filter }, ({ path }) => ({ path, namespace: specifier }));
    on.onLoad({ filter: /^/, namespace: specifier }, () => ({ contents }));
  };
  return { name: specifier, setup };
}

/** LMDB looks for its native code from its own place, which in a bundle it has to be told. */
const lmdbInBundle = {
  name: 'lmdb',
  setup(on) {
    const place = "nodeRequire('node:url').pathToFileURL(nodeRequire.resolve('lmdb')).href";
    on.onLoad({ filter: /node_modules.lmdb.[\w-]+\.js$/ }, ({ path }) => ({
      contents: fs.readFileSync(path, 'utf8').replaceAll('import.meta.url', place),
    }));
    // Its encoder, which we do not use, would load native code of its own.
    on.onResolve({ filter: /^msgpackr$/ }, () => ({ path: resolve('node_modules/msgpackr/index.js') }));
  },
};

/** Its own search for its native code loads fourteen modules. */
const fileLockInBundle = {
  name: 'fs-native-extensions',
  setup(on) {
    const contents = `const { dirname, join } = require('node:path');
      const folder = join(dirname(nodeRequire.resolve('fs-native-extensions')), 'prebuilds');
      module.exports = nodeRequire(join(folder, process.platform + '-' + process.arch, 'fs-native-extensions.node'));`;
    on.onLoad({ filter: /node_modules.fs-native-extensions.binding\.js$/ }, () => ({ contents }));
  },
};

/** Gives the name of the file, which changes with its content. It is in ASCII, which Node reads three times as fast. */
async function bundleScript(entryPoint, name, { outdir, ...options }) {
  const { outputFiles } = await build({
    ...FOR_NODE,
    entryPoints: [entryPoint],
    format: 'cjs',
    write: false,
    ...options,
  });
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const text = withSharedShapes(outputFiles[0].text).replace(/[\x80-\uffff]/g, escaped);
  const file = `${name}-${hash('sha256', text).slice(0, 12)}.cjs`;
  fs.mkdirSync(join(outdir, 'chunks'), { recursive: true });
  fs.writeFileSync(join(outdir, 'chunks', file), text);
  return file;
}

/** One script, whose bytecode cli/launch.ts can keep. A module in it runs only when it is first imported. */
export async function buildCommand(outdir) {
  const launchersImport = {
    name: 'import-url',
    setup: (on) =>
      on.onLoad({ filter: /import-url\.ts$/ }, () => ({ contents: 'export const importUrl = nodeImport' })),
  };
  const schemas = await bundleScript(`${SCHEMAS}/generated.ts`, 'schemas', { outdir });
  const script = await bundleScript('cli/main.ts', 'command', {
    outdir,
    external: [
      ...FOR_NODE.external.filter((name) => !['lmdb', 'fs-native-extensions'].includes(name)),
      'undici',
    ],
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'scriptUrl' },
    banner: {
      js: '(function (module, require, scriptUrl, nodeImport) { "use strict"; const nodeRequire = require;',
    },
    footer: { js: '})' },
    plugins: [
      launchersImport,
      lmdbInBundle,
      fileLockInBundle,
      deferred(/^\.\/generated\.ts$/, `./${schemas}`, ['PACKED_SCHEMAS']),
      deferred(/^fflate$/, 'fflate', Object.keys(await import('fflate'))),
    ],
  });
  await build({
    ...FOR_NODE,
    entryPoints: { calor: 'cli/launch.ts' },
    outdir,
    format: 'esm',
    define: { SCRIPT_NAME: JSON.stringify(`chunks/${script}`) },
  });
  fs.chmodSync(join(outdir, 'calor.js'), 0o755);
}
