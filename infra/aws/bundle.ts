// One asset holds an entry for each function, the user's plugins, and chunks that are loaded as they are needed.
import { spawnSync } from 'node:child_process';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { AssetHashType, DockerImage } from 'aws-cdk-lib';
import { Code } from 'aws-cdk-lib/aws-lambda';
import { buildSync } from 'esbuild';
import { TIMEOUT_SECONDS } from '../../lambdas/runtime/environment.ts';
import type { CalorProps } from './props.ts';
import { writeSchemaFiles } from './schema-files.ts';

const PACKAGE = 'calor-engine';
const CHECK_SECONDS = 60;

const HANDLERS = Object.keys(TIMEOUT_SECONDS);

const CHECK = `import { checkSettings, clouds, settings } from './settings.mjs';
checkSettings(settings, clouds);
process.exit();
`;

function entrySource(name: string): string {
  return `import { createHandler } from './create-${name}.mjs';
import { clouds, connectClouds, settings } from './settings.mjs';
export const handler = createHandler({ ...settings, connections: await connectClouds(settings, clouds) });
`;
}

function settingsSource({
  plugins = [],
  maxStackDepth,
  availabilityZones = {},
  clouds = {},
}: CalorProps): string {
  const paths = [...new Set(plugins.map((path) => resolve(path)))];
  return [
    "export { checkSettings, connectClouds } from './check.js';",
    `export const clouds = new Map(${JSON.stringify(Object.entries(clouds))});`,
    ...paths.map((path, index) => `import plugin${index} from ${JSON.stringify(path)};`),
    'export const settings = {',
    `  plugins: [${paths.map((_, index) => `plugin${index}`).join(', ')}],`,
    `  maxStackDepth: ${JSON.stringify(maxStackDepth)},`,
    `  availabilityZones: new Map(${JSON.stringify(Object.entries(availabilityZones))}),`,
    '};',
  ].join('\n');
}

/** Where scripts/build.js puts the handlers. */
function builtFolder(): string {
  return join(dirname(createRequire(import.meta.url).resolve(PACKAGE)), 'lambdas');
}

function bundle(folder: string, props: CalorProps): void {
  const built = builtFolder();
  mkdirSync(folder, { recursive: true });
  buildSync({
    entryPoints: Object.fromEntries(HANDLERS.map((name) => [`create-${name}`, join(built, `${name}.js`)])),
    // Not a temporary file, whose path would go into the chunks' names and so into the asset's hash.
    stdin: { contents: settingsSource(props), resolveDir: built },
    outdir: folder,
    outExtension: { '.js': '.mjs' },
    // Plugins share the handlers' copy of the engine, wherever they lie.
    alias: { [PACKAGE]: join(built, 'index.js') },
    splitting: true,
    bundle: true,
    platform: 'node',
    format: 'esm',
    target: 'node20.19',
    mainFields: ['module', 'main'],
    // Names are kept, for stack traces.
    minifyWhitespace: true,
    lineLimit: 500,
    // CommonJS dependencies ask for Node's own modules with `require`.
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
    logLevel: 'silent',
  });
  renameSync(join(folder, 'stdin.mjs'), join(folder, 'settings.mjs'));
  for (const name of HANDLERS) writeFileSync(join(folder, `${name}.mjs`), entrySource(name));
  writeSchemaFiles(folder);
  // Better here than in the first request after a deploy.
  const { status, stderr } = spawnSync(process.execPath, ['--input-type=module', '--eval', CHECK], {
    cwd: folder,
    encoding: 'utf8',
    timeout: CHECK_SECONDS * 1000,
  });
  if (status !== 0)
    throw new Error(`The plugins could not be loaded: ${/^\w*Error: (.*)/m.exec(stderr)?.[1] ?? stderr}`);
}

/** Bundles only when the CDK needs the asset, and never with Docker. */
export function handlerCode(props: CalorProps): Code {
  const tryBundle = (folder: string): boolean => {
    bundle(folder, props);
    return true;
  };
  const { plugins, maxStackDepth, availabilityZones, clouds } = props;
  return Code.fromAsset(builtFolder(), {
    assetHashType: AssetHashType.OUTPUT,
    bundling: {
      image: DockerImage.fromRegistry('unused'),
      local: { tryBundle },
      // The CDK reuses the result of equal options, and cannot see into `tryBundle`.
      environment: { SETTINGS: JSON.stringify({ plugins, maxStackDepth, availabilityZones, clouds }) },
    },
  });
}
