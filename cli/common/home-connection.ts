// Reaches the API of a home: in the process that holds it, which becomes this one whenever it is free.
import { addAbortListener } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { findConfig, inRegion, readConfig } from '../../infra/config/config.ts';
import { cloudOptions, includesClouds, placesOf } from '../../infra/local/clouds.ts';
import { CONSOLE_PATH } from '../../infra/local/console.ts';
import { newToken } from '../../infra/local/credentials.ts';
import { diskFullMessage, isDiskFull } from '../../infra/local/disk-full.ts';
import type { EmbeddedHost, HostOptions } from '../../infra/local/embedded-host.ts';
import { Home, MISDIRECTED, PROCESS_HEADER, type Holder } from '../../infra/local/home.ts';
import { delayOptimizing } from '../../infra/local/v8-tuning.ts';
import type { Answer } from '../../lambdas/heat/answer.ts';
import { messageOf } from '../../shared/values/diagnostics.ts';
import { NoReply, OutcomeUnknown, segment, type Call, type Reply, type Transport } from './http.ts';
import { pause } from './pause.ts';
import { provenExchange, Unproven } from './proven-exchange.ts';
import { note } from './terminal.ts';

const RETRY_MS = 25;
const MOST_UNPROVEN = 40;
const PROBE_MS = 2_000;
const LONGEST_LULL_WAIT_MS = 2_000;
/** A wait that is shorter than this goes unmentioned. */
const QUIET_MS = 1_500;

const STACK_PLAN = /\/stacks\/[^/]+\/[^/]+\/(?:.+\/)?plan$/;

export const CARRYING_ON = 'Carrying on unfinished operations. Ctrl-C leaves them to the next command.';
export const LETTING_END = 'Letting the steps in flight end. Ctrl-C stops at once, which is safe too.';

export interface HomeOptions extends Pick<HostOptions, 'config' | 'cloud' | 'osCloud' | 'region'> {
  readonly home: string;
  readonly project: string;
  /** The command, for whoever waits for it. */
  readonly doing?: string;
}

export type OwnWork = Pick<EmbeddedHost, 'nextRest' | 'idle'>;

type Role = Pick<
  HostOptions,
  'serves' | 'port' | 'inbox' | 'exposure' | 'keystone' | 'simulates' | 'project'
>;

export class HomeConnection implements Transport {
  readonly #home: Home;
  readonly #options: HomeOptions;
  readonly #signal: AbortSignal;
  #holder: Holder | undefined;
  #host: EmbeddedHost | undefined;
  #token = '';
  #unproven = 0;
  #places: Record<string, string> | undefined;
  #hasJoined = false;

  constructor(options: HomeOptions, signal: AbortSignal) {
    this.#home = new Home(options.home);
    this.#options = options;
    this.#signal = signal;
  }

  /** With none of its own, a command uses the home's last one: it may have to carry on a plugin's work. */
  async configFile(): Promise<string | undefined> {
    const found = findConfig(this.#options.config);
    if (found !== undefined) return found;
    const { config } = await this.#home.habits();
    return config !== undefined && existsSync(config) ? config : undefined;
  }

  async send(call: Call): Promise<Reply | Answer> {
    const deploys = isDeploy(call);
    if (deploys && !this.#host) this.#holder = undefined;
    for (;;) {
      const holder = (this.#holder ??= await this.#connect(deploys));
      if (this.#host && deploys) await this.#home.remember({ config: holder.config }).catch(this.#rethrow);
      const path = `/v1/${segment(this.#options.project)}${call.path}`;
      if (this.#host) return this.#callOwn(this.#host, path, call);
      try {
        const reply = await this.#exchange(holder, path, call, this.#signal);
        if (reply.status !== MISDIRECTED) return reply;
      } catch (error) {
        if (!(error instanceof NoReply) || this.#signal.aborted) throw error;
        if (error.delivered && !call.repeatable) {
          const message = `Process ${holder.pid} ended before it answered, and may or may not have done this`;
          throw new OutcomeUnknown(`${message}. See "calor events" before you repeat it`, { cause: error });
        }
      }
      this.#holder = undefined;
    }
  }

  async #callOwn(
    { call, holder, idle }: EmbeddedHost,
    path: string,
    { method, body }: Call,
  ): Promise<Answer> {
    // Work that this command has revived would change the stack under its plan.
    if (STACK_PLAN.test(path)) await pause(LONGEST_LULL_WAIT_MS, this.#signal, idle());
    this.#signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const listening = addAbortListener(this.#signal, () => reject(new Error('Interrupted')));
      void call({ method, url: holder.url + path, body })
        .then(resolve, reject)
        .finally(() => listening[Symbol.dispose]());
    });
  }

  /** Holds the home, once any short command has let go of it. */
  serve(role: Omit<Role, 'serves'>): Promise<Holder> {
    return this.#waitFor(async () => {
      const own = await this.#tryHost({ ...role, serves: true });
      const other = own ? undefined : await this.#liveHolder();
      if (other?.serves)
        throw new Error(`Process ${other.pid} already serves ${this.#home.path} at ${other.url}`);
      return own;
    });
  }

  /** If this process holds the home, it stays while operations are making progress. */
  async finishActiveWork(): Promise<void> {
    await telling(CARRYING_ON, this.#host?.untilStill(this.#signal));
  }

  /** Only a process that holds the home can tell. */
  get work(): OwnWork | undefined {
    return this.#host;
  }

  async connect(): Promise<void> {
    this.#holder ??= await this.#connect();
  }

  async close(): Promise<void> {
    const stopped = await telling(LETTING_END, this.#host?.stop().catch(this.#rethrow));
    if (stopped?.unfinished)
      note('Unfinished operations resume with the next calor command, or run under "calor serve".');
  }

  #connect(deploys = false): Promise<Holder> {
    return this.#waitFor(async () => (await this.#tryHost({ serves: false })) ?? (await this.#join(deploys)));
  }

  async #waitFor(attempt: () => Promise<Holder | undefined>): Promise<Holder> {
    let tellAt = Date.now() + QUIET_MS;
    for (;;) {
      const holder = await attempt();
      if (holder) return holder;
      if (Date.now() > tellAt) {
        tellAt = Infinity;
        const pid = (await this.#home.holder())?.pid;
        note(`Waiting for ${pid ? `process ${pid}` : 'the process'} that holds ${this.#home.path}`);
      }
      await sleep(RETRY_MS, undefined, { signal: this.#signal });
    }
  }

  async #tryHost(role: Role): Promise<Holder | undefined> {
    const config = await this.configFile();
    const lock = await this.#home.tryLock().catch(this.#rethrow);
    if (!lock) return undefined;
    const { startHost } = await import('../../infra/local/embedded-host.ts');
    this.#host = await startHost(this.#home, lock, {
      ...role,
      config,
      // The credentials are then the service's, which no stack may have.
      cloud: role.keystone ? undefined : this.#options.cloud,
      osCloud: this.#options.osCloud,
      region: this.#options.region,
      warn: (message) => note(`warning: ${message}`),
      onError: (error) =>
        note(
          `error: ${(role.serves && error instanceof Error && error.stack) || messageOf(error)}`.split('\n'),
        ),
    }).catch(this.#rethrow);
    delayOptimizing();
    return this.#host.holder;
  }

  readonly #rethrow = (error: unknown): never => {
    throw isDiskFull(error) ? new Error(diskFullMessage(this.#home.path)) : error;
  };

  async #join(deploys: boolean): Promise<Holder | undefined> {
    const holder = await this.#liveHolder();
    if (!holder) return undefined;
    const difference = await this.#differenceFrom(holder, deploys);
    if (difference === undefined) {
      if (!this.#hasJoined && holder.simulates && deploys)
        note(`warning: Process ${holder.pid} holds this home with --simulate, so nothing is made in a cloud`);
      if (!this.#hasJoined) note((holder.waits ?? []).map((message) => `warning: ${message}`));
      this.#hasJoined = true;
      return holder;
    }
    // A short command will let go of it.
    if (!holder.serves) return undefined;
    throw new Error(
      `Process ${holder.pid} holds this home, and was started ${difference}. Stop it, or start it again as this command is`,
    );
  }

  /** What would make the holder do otherwise than this command would. Only a deploy depends on all of it. */
  async #differenceFrom(holder: Holder, deploys: boolean): Promise<string | undefined> {
    const { cloud } = this.#options;
    if (holder.simulates && cloud !== undefined) return 'with --simulate';
    if (!includesClouds(holder.cloud, cloud)) return `without --cloud ${cloud}`;
    if (cloud === undefined && !deploys) return undefined;
    const file = await this.configFile();
    const config = readConfig(file);
    if (deploys && (file !== undefined || !holder.serves) && JSON.stringify(config) !== holder.settings)
      return file === holder.config ? `before ${file} was changed` : `without ${file}`;
    // `serve` is given a cloud on purpose, for all its clients.
    if (!holder.serves && !includesClouds(cloud, holder.cloud)) return `with --cloud ${holder.cloud}`;
    if (cloud === undefined) return undefined;
    this.#places ??= placesOf(
      (await cloudOptions(this.#options, inRegion(config, this.#options.region))).clouds,
    );
    const [name = '', place] =
      Object.entries(this.#places).find(([name, own]) => holder.places?.[name] !== own) ?? [];
    return place && `for ${holder.places?.[name]}, not ${place}`;
  }

  /** The holder that the home names, if that very process answers at its address. */
  async #liveHolder(): Promise<Holder | undefined> {
    const [holder, token] = await Promise.all([this.#home.holder(), this.#home.token()]);
    if (!holder) return undefined;
    this.#token = token ?? newToken();
    const probe = this.#exchange(holder, CONSOLE_PATH, { method: 'GET' }, AbortSignal.timeout(PROBE_MS));
    const reply = await probe.catch((error: unknown) => {
      // Not at once: the holder may have died, and the next be about to say so.
      if (error instanceof Unproven && ++this.#unproven > MOST_UNPROVEN)
        throw new Error(
          `Process ${holder.pid} holds ${this.#home.path}, but does not answer with its token. Stop it, and try again`,
        );
    });
    return reply?.headers[PROCESS_HEADER] === holder.process ? holder : undefined;
  }

  #exchange(
    holder: Holder,
    path: string,
    call: Pick<Call, 'method' | 'body'>,
    signal: AbortSignal,
  ): Promise<Reply> {
    const headers = { [PROCESS_HEADER]: holder.process };
    return provenExchange(this.#token)(new URL(holder.url + path), call, { signal, careful: true, headers });
  }
}

/** Whether it brings a template or parameters to be checked, planned or run, or runs a saved plan. */
function isDeploy({ method, path }: Call): boolean {
  const route = /^\/(?:stacks(?:\/[^/]+\/[^/]+)?(?:(?:\/rollback)?\/plan)?|plans\/[^/]+\/apply)(?:\?|$)/;
  return ['POST', 'PUT', 'PATCH'].includes(method) && route.test(path);
}

export async function telling<T>(message: string, work: Promise<T> | undefined): Promise<T | undefined> {
  const timer = setTimeout(note, QUIET_MS, message);
  try {
    return await work;
  } finally {
    clearTimeout(timer);
  }
}
