// The bytecode that the command keeps beside its script.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { scratchPaths } from '../store/scratch.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const freshPath = scratchPaths();

/** A copy of the command that has never run, at a path that a URL has to escape. */
function installed() {
  const folder = join(freshPath(), 'a b#c%20d');
  const [script] = /chunks\/command-\w+\.cjs/.exec(fs.readFileSync(join(ROOT, 'dist/calor.js'), 'utf8'));
  for (const file of ['package.json', 'dist/calor.js', `dist/${script}`])
    fs.cpSync(join(ROOT, file), join(folder, file));
  fs.symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  const run = (words = 'completion bash', flags = '') =>
    execFileSync('sh', ['-c', `umask 0; exec "$0" ${flags} dist/calor.js ${words}`, process.execPath], {
      cwd: folder,
      encoding: 'utf8',
    });
  return { run, folder, cache: join(folder, `dist/${script}.${process.versions.v8}.bytecode`) };
}

test('only its owner can change it, whatever the umask', () => {
  const { run, cache } = installed();
  run();
  expect(fs.statSync(cache).mode & 0o777).toBe(0o644);
});

test('it is kept while it is sound, and made anew once it is damaged', () => {
  const { run, cache } = installed();
  const output = run();
  const { ino, size } = fs.statSync(cache);
  expect([run(), fs.statSync(cache).ino]).toEqual([output, ino]);
  const damaged = fs.readFileSync(cache).fill(0xff, size >> 1);
  fs.writeFileSync(cache, damaged);
  expect(run()).toBe(output);
  expect(fs.readFileSync(cache).equals(damaged)).toBe(false);
});

test('it is kept after a command that ran the engine, and so changed flags of V8', () => {
  const { run, cache } = installed();
  run('list --home home');
  const { ino } = fs.statSync(cache);
  run('list --home home');
  expect(fs.statSync(cache).ino).toBe(ino);
});

test('a long run leaves as much of it as a short one, however much garbage it makes', () => {
  const sizeAfter = (lists) => {
    const { run, folder, cache } = installed();
    // A collection that is asked for drops no bytecode, so these lists bring about real ones.
    const stop = `const timer = setInterval(() => {
      if (process.listenerCount('SIGTERM') === 0) return;
      clearInterval(timer);
      setTimeout(() => {
        const kept = [];
        for (let count = 0; count < ${lists}; count++) kept[count % 20] = new Array(200_000).fill(count);
        process.kill(process.pid);
      }, 1200);
    }, 20);`;
    fs.writeFileSync(join(folder, 'stop.cjs'), stop);
    run('serve --home home --port 0', '--require ./stop.cjs');
    return fs.statSync(cache).size;
  };
  expect(sizeAfter(600) / sizeAfter(0)).toBeGreaterThan(0.95);
});
