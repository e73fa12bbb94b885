// One run of the command: its global options, and its way to the API.
import { findConfig, inRegion, readConfig, type Config } from '../../infra/config/config.ts';
import { includesClouds, usesAws, type CloudList } from '../../infra/local/clouds.ts';
import { isInS3 } from '../../infra/s3-home/address.ts';
import { Api, type StackApi } from './api.ts';
import type { AwsOptions } from './aws-options.ts';
import { shellWord } from './format.ts';
import { exchangeFor } from './gateway.ts';
import { HomeConnection, type OwnWork } from './home-connection.ts';
import { endpointTransport, projectUrl } from './http.ts';
import { pause } from './pause.ts';
import { withKeystone } from './keystone-exchange.ts';
import { awsPlaceOf, type StackReply } from './replies.ts';
import { S3HomeConnection } from './s3-home-connection.ts';
import { note, print, printJson, type Line } from './terminal.ts';

export const DEFAULT_HOME = '.calor';
export const DEFAULT_PROJECT = 'default';

export interface GlobalOptions extends AwsOptions {
  readonly json?: boolean;
  readonly home: string;
  readonly project: string;
  readonly endpoint?: URL;
  readonly config?: string;
  readonly cloud?: CloudList;
  readonly osCloud?: string;
  /** The command and its first argument, which is never a secret. */
  readonly doing?: string;
}

export class Session {
  readonly api: Api;
  /** Absent with --endpoint. */
  readonly home: HomeConnection | S3HomeConnection | undefined;
  /** Set by a command that was told not to wait. */
  leavesAtOnce = false;
  /** Whether stdout has its result, so that an error must not add to it. */
  hasReported = false;
  /** What to tell a user who interrupts. */
  howToGoOn: (() => Line[]) | undefined;
  /** Whether the stack in hand is. */
  isSimulated = false;
  /** With --json, the results so far of a command that works on several stacks. */
  #results: unknown[] | undefined;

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
        : isInS3(options.home)
          ? new S3HomeConnection(options, signal)
          : new HomeConnection(options, signal);
    this.home =
      transport instanceof HomeConnection || transport instanceof S3HomeConnection ? transport : undefined;
    this.api = new Api(transport, (stack) => this.#opened(stack));
  }

  get s3Home(): S3HomeConnection | undefined {
    return this.home instanceof S3HomeConnection ? this.home : undefined;
  }

  #opened(stack: StackReply): void {
    const { stack_name: name, simulated } = stack;
    const [wanted, region] = [this.options.region, awsPlaceOf(stack)?.region];
    // To the AWS CLI that would be another stack.
    if (wanted && region && wanted !== region)
      throw new Error(
        `${name} is in ${region}, not ${wanted}. For a second stack of that name, use another --project`,
      );
    if (simulated) this.markSimulated(name);
  }

  /** Once a command, so that nobody takes its IDs and outputs for real ones. */
  markSimulated(name: string): void {
    if (!this.isSimulated)
      note(`${name} is simulated: its cloud resources do not exist, and their values are made up`);
    this.isSimulated = true;
  }

  /** For a command that only reads: in a folder, it first lets operations that an earlier process left catch up. */
  async caughtUp(): Promise<Api> {
    if (this.home instanceof HomeConnection) {
      await this.home.connect();
      await this.home.finishActiveWork();
    }
    return this.api;
  }

  async stackToRead(name: string): Promise<StackApi> {
    return (await this.caughtUp()).stack(name);
  }

  async configFile(): Promise<string | undefined> {
    return this.home ? this.home.configFile() : findConfig(this.options.config);
  }

  async config(): Promise<Config> {
    return inRegion(readConfig(await this.configFile()), this.options.region);
  }

  report(data: unknown, lines: readonly Line[]): void {
    this.hasReported = !this.#results;
    if (this.#results) this.#results.push(data);
    else if (this.options.json) printJson(data);
    else print(lines);
  }

  /** Works on one stack after another. With --json their results are one object. */
  async reportEach<Stack>(stacks: readonly Stack[], work: (stack: Stack) => Promise<void>): Promise<void> {
    const results = (this.#results = this.options.json ? [] : undefined);
    for (const [index, stack] of stacks.entries()) {
      if (index > 0) note(['']);
      this.isSimulated = false;
      await work(stack);
    }
    this.#results = undefined;
    if (results) this.report({ stacks: results }, []);
  }

  /** The operations in this very process, if it is the host. */
  get ownWork(): OwnWork | undefined {
    return this.home instanceof HomeConnection ? this.home.work : undefined;
  }

  pause(milliseconds: number, until?: Promise<void>): Promise<void> {
    return pause(milliseconds, this.signal, until);
  }

  /** A command to suggest, aimed at the same stacks as this one. */
  suggest(...words: string[]): string {
    const { endpoint, home, project, cloud, osCloud, profile, region } = this.options;
    const isUsualHome = home === (process.env.CALOR_HOME || DEFAULT_HOME);
    const where = endpoint ? ['--endpoint', endpoint.href] : isUsualHome ? [] : ['--home', home];
    const whose = project === DEFAULT_PROJECT ? [] : ['--project', project];
    const how = Object.entries({ cloud, 'os-cloud': osCloud, profile, region }).flatMap(([name, value]) =>
      value ? [`--${name}`, value] : [],
    );
    return ['calor', ...words, ...where, ...whose, ...how].map(shellWord).join(' ');
  }
}

/** Makes a command's action, which is given the session and then Commander's arguments. */
export type WithSession = <Arguments extends unknown[]>(
  action: (session: Session, ...rest: Arguments) => Promise<void>,
) => (...rest: Arguments) => Promise<void>;
