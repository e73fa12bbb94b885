// Runs the built `calor` command, and times whole processes.
import { spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { Client } from './client.ts';

export const CALOR = 'dist/calor.js';
export const [TEMPLATE, ENVIRONMENT] = ['examples/provider/top.yaml', 'examples/provider/env.yaml'];

export function medianSeconds(
  runs: number,
  program: string,
  argsOf: (run: number) => readonly string[],
): number {
  const times = Array.from({ length: runs }, (_, run) => {
    const started = performance.now();
    const { status, stderr, error } = spawnSync(program, argsOf(run), { encoding: 'utf8' });
    if (status !== 0) throw error ?? new Error(stderr);
    return (performance.now() - started) / 1000;
  });
  return times.sort((a, b) => a - b)[Math.floor(runs / 2)] ?? NaN;
}

export async function serve(home: string): Promise<{ server: ChildProcess; client: Client }> {
  const server = spawn(process.execPath, [CALOR, 'serve', '--port', '0', '--home', home]);
  const url = await new Promise<string>((resolve, reject) => {
    const listen = (chunk: Buffer): void => {
      const [found] = /http:\/\/127\.0\.0\.1:\d+/.exec(String(chunk)) ?? [];
      if (found) resolve(found);
    };
    server.stdout.on('data', listen);
    server.stderr.on('data', listen);
    server.once('exit', () => reject(new Error('calor serve ended')));
  });
  return { server, client: new Client(fetch, `${url}/v1/default`) };
}

export async function kill(server: ChildProcess): Promise<void> {
  if (server.kill('SIGKILL')) await once(server, 'exit');
}
