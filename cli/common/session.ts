// One run of the command: its global options, and its way to the API.
import { setTimeout as sleep } from 'node:timers/promises';
import { findConfig } from '../../infra/config/config.ts';
import { includesClouds, usesAws, type CloudList } from '../../infra/local/clouds.ts';
import { Api, type StackApi } from './api.ts';
import { shellWord } from './format.ts';
import { exchangeFor } from './gateway.ts';
import { HomeConnection } from './home-connection.ts';
import { endpointTransport, projectUrl } from './http.ts';
import { withKeystone } from './keystone-exchange.ts';
import { note, print, printJson, type Line } from './terminal.ts';

export const DEFAULT_HOME = '.calor';
export const DEFAULT_PROJECT = 'default';

export interface GlobalOptions {
  readonly json?: boolean;
  readonly home: string;
  readonly project: string;
  readonly endpoint?: URL;
  readonly config?: string;
  readonly cloud?: CloudList;
  readonly osCloud?: string;
}

export class Session {
  readonly api: Api;
  /** Absent with --endpoint. */
  readonly home: HomeConnection | undefined;
  /** Set by a command that was told not to wait. */
  leavesAtOnce = false;
  /** Whether stdout has its result, so that an error must not add to it. */
  hasReported = false;
  /** What to tell a user who interrupts. */
  howToGoOn: (() => Line[]) | undefined;
  /** Whether the stack in hand is. */
  isSimulated = false;

  constructor(
    readonly options: GlobalOptions,
    /** Aborted by Ctrl-C. */
    readonly signal: AbortSignal,
  ) {
    const { endpoint, project, cloud, osCloud } = options;
    const send = endpoint && exchangeFor(endpoint, { isAws: usesAws(cloud) });
    const transport =
      endpoint && send
        ? endpointTransport(
            projectUrl(endpoint, project),
            includesClouds(cloud, 'openstack') ? withKeystone(send, osCloud) : send,
            signal,
          )
        : new HomeConnection(options, signal);
    this.home = transport instanceof HomeConnection ? transport : undefined;
    this.api = new Api(transport, ({ simulated, stack_name }) => simulated && this.markSimulated(stack_name));
  }

  /** Once a command, so that nobody takes its IDs and outputs for real ones. */
  markSimulated(name: string): void {
    if (!this.isSimulated)
      note(`${name} is simulated: its cloud resources do not exist, and their values are made up`);
    this.isSimulated = true;
  }

  /** For a command that only reads: it first lets operations that an earlier process left catch up. */
  async caughtUp(): Promise<Api> {
    await this.home?.connect();
    await this.home?.finishActiveWork();
    return this.api;
  }

  async stackToRead(name: string): Promise<StackApi> {
    return (await this.caughtUp()).stack(name);
  }

  async configFile(): Promise<string | undefined> {
    return this.home ? this.home.configFile() : findConfig(this.options.config);
  }

  report(data: unknown, lines: readonly Line[]): void {
    this.hasReported = true;
    if (this.options.json) printJson(data);
    else print(lines);
  }

  pause(milliseconds: number): Promise<void> {
    return sleep(milliseconds, undefined, { signal: this.signal });
  }

  /** A command to suggest, aimed at the same stacks as this one. */
  suggest(...words: string[]): string {
    const { endpoint, home, project, cloud, osCloud } = this.options;
    const isUsualHome = home === (process.env.CALOR_HOME || DEFAULT_HOME);
    const where = endpoint ? ['--endpoint', endpoint.href] : isUsualHome ? [] : ['--home', home];
    const whose = project === DEFAULT_PROJECT ? [] : ['--project', project];
    const how = [...(cloud ? ['--cloud', cloud] : []), ...(osCloud ? ['--os-cloud', osCloud] : [])];
    return ['calor', ...words, ...where, ...whose, ...how].map(shellWord).join(' ');
  }
}

/** Makes a command's action, which is given the session and then Commander's arguments. */
export type WithSession = <Arguments extends unknown[]>(
  action: (session: Session, ...rest: Arguments) => Promise<void>,
) => (...rest: Arguments) => Promise<void>;
