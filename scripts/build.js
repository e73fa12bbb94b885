// Builds dist/: the `calor` command, the library, its types and the Lambdas. With --if-stale, only when a source changed.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { buildCommand, FOR_NODE, SCHEMAS } from './build-command.js';
import { buildWeb } from './build-web.js';

const SOURCES = ['shared', 'lambdas', 'infra', 'cli', 'web'];
const RECIPE = [
  'package.json',
  'package-lock.json',
  'tsconfig.json',
  'scripts/build.js',
  'scripts/build-command.js',
  'scripts/build-web.js',
  'scripts/object-shapes.js',
];
const ENTRIES = {
  index: 'shared/index.ts',
  aws: 'infra/aws/index.ts',
  app: 'infra/aws/app.ts',
};
const STAMP = 'dist/.sources';
/** A command that started before this build may still load the chunks of the last one. */
const KEEP_OLD_FILES_MS = 10 * 60_000;

function filesUnder(folder) {
  const entries = fs.readdirSync(folder, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile());
  return files.map((entry) => join(entry.parentPath, entry.name)).sort((a, b) => a.localeCompare(b));
}

function digestOfSources() {
  const hash = createHash('sha256');
  for (const file of [...RECIPE, ...SOURCES.flatMap(filesUnder)])
    hash.update(`${file}\0`).update(fs.readFileSync(file));
  return hash.digest('hex');
}

function isBuiltFrom(digest) {
  const products = [STAMP, ...['calor', ...Object.keys(ENTRIES)].map((name) => `dist/${name}.js`)];
  return products.every((file) => fs.existsSync(file)) && fs.readFileSync(STAMP, 'utf8') === digest;
}

/** Split, so that a program loads only what it runs. */
async function bundle(entryPoints, outdir, plugins = []) {
  await build({
    ...FOR_NODE,
    entryPoints,
    outdir,
    plugins,
    chunkNames: 'chunks/[name]-[hash]',
    splitting: true,
    format: 'esm',
    // CommonJS dependencies ask for Node's own modules with `require`.
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  });
}

/** The construct bundles these again, with the user's plugins. Their engine reads AWS's schemas from files. */
function bundleLambdas(outdir) {
  const entries = filesUnder('lambdas/entries').map((file) => [basename(file, '.ts'), file]);
  const toFiles = ({ resolveDir }) =>
    resolveDir === resolve(SCHEMAS) ? { path: resolve(SCHEMAS, 'packed-files.ts') } : undefined;
  const plugin = {
    name: 'schema-files',
    setup: (on) => on.onResolve({ filter: /^\.\/packed\.ts$/ }, toFiles),
  };
  return bundle({ index: ENTRIES.index, ...Object.fromEntries(entries) }, outdir, [plugin]);
}

/** Checking the types is the job of `npm run typecheck`. */
function declareTypes(outDir) {
  const options = [
    '--ignoreConfig',
    '--noCheck',
    '--declaration',
    '--emitDeclarationOnly',
    '--strict',
    '--stripInternal',
  ];
  const language = ['--target', 'es2023', '--module', 'nodenext', '--allowImportingTsExtensions'];
  const layout = ['--types', 'node', '--rootDir', '.', '--outDir', outDir, ENTRIES.index, ENTRIES.aws];
  const tsc = ['node_modules/typescript/bin/tsc', ...options, ...language, ...layout];
  if (spawnSync(process.execPath, tsc, { stdio: 'inherit' }).status !== 0)
    throw new Error('The type declarations could not be built');
}

/** Each file appears whole, and an entry point after all that it imports, so builds and commands may overlap. */
function publish(draft) {
  const names = filesUnder(draft).map((file) => relative(draft, file));
  const isEntry = (name) => Number(['.', 'lambdas'].includes(dirname(name)));
  for (const name of names.sort((a, b) => isEntry(a) - isEntry(b))) {
    fs.mkdirSync(dirname(join('dist', name)), { recursive: true });
    fs.renameSync(join(draft, name), join('dist', name));
  }
  for (const file of ['dist/chunks', 'dist/lambdas', 'dist/types'].flatMap(filesUnder)) {
    const written = fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs;
    if (written < Date.now() - KEEP_OLD_FILES_MS) fs.rmSync(file, { force: true });
  }
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const digest = digestOfSources();
if (!process.argv.includes('--if-stale') || !isBuiltFrom(digest)) {
  fs.mkdirSync('dist', { recursive: true });
  const draft = fs.mkdtempSync('dist/.draft-');
  try {
    await bundle(ENTRIES, draft);
    await buildCommand(draft);
    await bundleLambdas(join(draft, 'lambdas'));
    await buildWeb(join(draft, 'console'));
    declareTypes(join(draft, 'types'));
    publish(draft);
    fs.writeFileSync(STAMP, digest);
  } finally {
    fs.rmSync(draft, { recursive: true, force: true });
  }
}
