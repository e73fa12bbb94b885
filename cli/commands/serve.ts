import { once } from 'node:events';
import { resolve } from 'node:path';
import { InvalidArgumentError, type Command } from 'commander';
import { cloudNames } from '../../infra/local/clouds.ts';
import { CONSOLE_PATH } from '../../infra/local/console.ts';
import { Home } from '../../infra/local/home.ts';
import { recognizableUser } from '../../infra/local/peer-user.ts';
import type { Exposure } from '../../infra/local/public-server.ts';
import { collectWhileIdle } from '../../infra/local/v8-tuning.ts';
import { HomeConnection } from '../common/home-connection.ts';
import { segment } from '../common/http.ts';
import { httpUrl, wholeNumber } from '../common/options.ts';
import type { Session, WithSession } from '../common/session.ts';
import { note, print, printJson } from '../common/terminal.ts';

type Address = Pick<Exposure, 'host' | 'port'>;

interface ServeOptions {
  readonly port?: number;
  readonly inbox?: string;
  readonly listen?: Address;
  readonly publicUrl?: string;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly allowHttp?: boolean;
  readonly keystone?: boolean;
  readonly simulate?: boolean;
}

const port = wholeNumber(0, 65_535);

function address(text: string): Address {
  const [, name, number] = /^([\w.-]+|\[[\da-f:.]+]):(\d+)$/i.exec(text) ?? [];
  const host = name && URL.parse(`http://${name}`)?.hostname;
  if (!host || !number)
    throw new InvalidArgumentError('Write it as HOST:PORT, such as 0.0.0.0:8004 or [::]:8004.');
  return { host, port: port(number) };
}

function baseUrl(text: string): string {
  const { href, origin, pathname } = httpUrl(text);
  if (href !== origin + pathname || /\/v1(?:\/|$)/.test(pathname))
    throw new InvalidArgumentError('It is what comes before /v1, with no user, query or fragment.');
  return href.replace(/\/+$/, '');
}

function exposureOf(options: ServeOptions): Exposure | undefined {
  const { listen, publicUrl, tlsCert: cert, tlsKey: key, allowHttp: allowsHttp, keystone } = options;
  if (!listen && (publicUrl ?? cert ?? key ?? allowsHttp ?? keystone) !== undefined)
    throw new Error('Pass --listen too: other machines, and a proxy, are served apart from you');
  if ((cert === undefined) !== (key === undefined)) throw new Error('Pass both --tls-cert and --tls-key');
  return listen && { ...listen, publicUrl, allowsHttp, tls: cert && key ? { cert, key } : undefined };
}

/** Only its place, since this often ends up in a log. */
export async function tellOfToken(file: string): Promise<void> {
  if ((await recognizableUser()) === undefined)
    note(`Other clients than calor, and the console, need the token in ${file}`);
}

async function serve({ home, options, signal }: Session, own: ServeOptions): Promise<void> {
  if (!(home instanceof HomeConnection))
    throw new Error('"calor serve" runs the engine here, so it takes no --endpoint');
  const { inbox, keystone } = own;
  if (keystone && (inbox || cloudNames(options.cloud).some((name) => name !== 'openstack')))
    throw new Error(
      "With --keystone, Calor has only its callers' rights: it takes no --inbox and no other --cloud",
    );
  const project = segment(options.project);
  const { url, publicUrl } = await home.serve({
    port: own.port,
    inbox: inbox && resolve(inbox),
    exposure: exposureOf(own),
    keystone,
    simulates: own.simulate,
    project: options.project,
  });
  const endpoint = `${url}/v1/${project}`;
  const toOthers = keystone
    ? `Keystone's users are served at ${publicUrl}/v1/%(project_id)s`
    : `Signals are taken at ${publicUrl}`;
  if (options.json) printJson({ url, endpoint, ...(publicUrl && { publicUrl }) }, {});
  else
    print([
      `Calor is serving ${endpoint}`,
      `The console is at ${url}${CONSOLE_PATH}`,
      `CloudFormation's API is at ${url}`,
      ...(publicUrl ? [toOthers] : []),
    ]);
  await tellOfToken(new Home(options.home).file('token'));
  collectWhileIdle();
  if (!signal.aborted) await once(signal, 'abort');
}

export function addServe(program: Command, withSession: WithSession): void {
  program
    .command('serve')
    .description('run operations and the API on 127.0.0.1 until stopped')
    .option('--port <number>', "0 for any; by default the home's last one, else 8004", port)
    .option('--simulate', 'rehearse every stack with no cloud, and change no real one')
    .option('--inbox <folder>', 'deploy what is put there as PROJECT/STACK.yaml, .json or .zip')
    .option(
      '--listen <host:port>',
      "take signals there too, and with --keystone its users' requests",
      address,
    )
    .option(
      '--public-url <url>',
      'how others reach that address; signal URLs and links start with it',
      baseUrl,
    )
    .option('--tls-cert <file>', 'serve that address with this certificate, in PEM')
    .option('--tls-key <file>', "the certificate's key")
    .option('--allow-http', 'let tokens cross the network unencrypted')
    .option('--keystone', "be the cloud's orchestration service; your credentials are the service's user")
    .action(withSession(serve));
}
