import { once } from 'node:events';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { Home } from '../../infra/local/home.ts';
import { recognizableUser } from '../../infra/local/peer-user.ts';
import { segment } from '../common/http.ts';
import { wholeNumber } from '../common/options.ts';
import type { Session, WithSession } from '../common/session.ts';
import { note, print, printJson } from '../common/terminal.ts';

/** Only its place, since this often ends up in a log. */
export async function tellOfToken(file: string): Promise<void> {
  if ((await recognizableUser()) === undefined)
    note(`Other clients than calor, and the console, need the token in ${file}`);
}

async function serve(
  { home, options, signal }: Session,
  { port, inbox }: { port?: number; inbox?: string },
): Promise<void> {
  if (!home) throw new Error('"calor serve" runs the engine here, so it takes no --endpoint');
  const project = segment(options.project);
  const url = await home.serve(port, inbox && resolve(inbox));
  const endpoint = `${url}/v1/${project}`;
  if (options.json) printJson({ url, endpoint }, {});
  else print([`Calor is serving ${endpoint}`]);
  await tellOfToken(new Home(options.home).file('token'));
  if (!signal.aborted) await once(signal, 'abort');
}

export function addServe(program: Command, withSession: WithSession): void {
  program
    .command('serve')
    .description('run operations and the API on 127.0.0.1 until stopped')
    .option('--port <number>', "0 for any; by default the home's last one, else 8004", wholeNumber(0, 65_535))
    .option('--inbox <folder>', 'deploy what is put there as PROJECT/STACK.yaml, .json or .zip')
    .action(withSession(serve));
}
