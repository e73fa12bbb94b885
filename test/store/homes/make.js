// Makes the archive that test/store/released.test.ts opens: `node make.js CHECKOUT`, with a built checkout of
// 0.1.0 (commit 0260719). All of Calor's code that runs is that checkout's. The key in it protects nothing.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

if (process.argv.length !== 3) throw new Error('Give the path of a built checkout of 0.1.0');
const release = resolve(process.argv[2]);
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

const work = mkdtempSync(join(tmpdir(), 'calor-kept-'));
try {
  symlinkSync(join(release, 'node_modules'), join(work, 'node_modules'));
  buildSync({
    entryPoints: [beside('write.ts')],
    outfile: join(work, 'write.mjs'),
    bundle: true,
    platform: 'node',
    format: 'esm',
    packages: 'external',
    alias: { release, 'calor-engine': join(release, 'shared/index.ts') },
  });
  execFileSync(process.execPath, ['write.mjs', beside('0.1.0.tar.br')], {
    cwd: work,
    stdio: 'inherit',
    env: { PATH: process.env.PATH, AWS_EC2_METADATA_DISABLED: 'true' },
  });
} finally {
  rmSync(work, { recursive: true });
}
