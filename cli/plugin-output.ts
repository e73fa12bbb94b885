// Stdout holds a command's result, which may be the only copy of an export. What plugins print goes to stderr.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import type { Writable } from 'node:stream';
import { isPluginRunning } from '../lambdas/runtime/plugin-faults.ts';
import { noteFragment } from './common/terminal.ts';

const [STDOUT, STDERR] = [1, 2];

/** Has a plugin's calls of these functions made with other arguments. */
function amend(holder: object, names: readonly string[], change: (args: unknown[]) => unknown[]): void {
  for (const name of names) {
    const real = Reflect.get(holder, name) as (...args: unknown[]) => unknown;
    const apply = (target: typeof real, self: unknown, args: unknown[]): unknown =>
      Reflect.apply(target, self, isPluginRunning() ? change(args) : args);
    Reflect.set(holder, name, new Proxy(real, { apply }));
  }
}

function withoutStdout(options: unknown): unknown {
  const { stdio } = Object(options) as { stdio?: unknown };
  const streams: unknown = stdio === 'inherit' ? [stdio, stdio, stdio] : stdio;
  if (!Array.isArray(streams)) return options;
  const isStdout = (stream: unknown, index: number): boolean =>
    stream === STDOUT || stream === process.stdout || (stream === 'inherit' && index === STDOUT);
  return {
    ...(options as object),
    stdio: streams.map((stream: unknown, index) => (isStdout(stream, index) ? STDERR : stream)),
  };
}

function divert(stream: Writable, applies: () => boolean): void {
  const real = stream.write.bind(stream) as (...args: unknown[]) => boolean;
  stream.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
    if (!applies()) return real(chunk, ...rest);
    noteFragment(Buffer.from(chunk).toString());
    const done = rest.at(-1);
    if (typeof done === 'function') process.nextTick(done);
    return true;
  };
}

export function divertPluginOutput(): void {
  divert(process.stdout, () => true);
  divert(process.stderr, isPluginRunning);
  // Some loggers write to the descriptor, and a child process may inherit it.
  const writers = ['write', 'writeSync', 'writev', 'writevSync', 'writeFile', 'writeFileSync'];
  amend(fs, writers, ([file, ...rest]) => [
    file === STDOUT || file === '/dev/stdout' ? STDERR : file,
    ...rest,
  ]);
  amend(childProcess, ['spawn', 'spawnSync', 'execSync', 'execFileSync'], (args) => args.map(withoutStdout));
  syncBuiltinESMExports();
}
