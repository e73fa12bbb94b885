// Reaches the API of a home: in the process that holds it, which becomes this one whenever it is free.
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { findConfig } from '../infra/config/config.ts';
import type { EmbeddedHost, HostOptions } from '../infra/local/embedded-host.ts';
import { Home, MISDIRECTED, PROCESS_HEADER, type Holder } from '../infra/local/home.ts';
import {
  exchange,
  NoReply,
  OutcomeUnknown,
  segment,
  type Call,
  type ExchangeOptions,
  type Reply,
  type Transport,
} from './http.ts';
import { note } from './terminal.ts';

const RETRY_MS = 25;
const PROBE_MS = 2_000;
/** A wait that is shorter than this goes unmentioned. */
const QUIET_MS = 1_500;

interface HomeOptions extends Pick<HostOptions, 'config' | 'cloud'> {
  readonly home: string;
  readonly project: string;
}

type Role = Pick<HostOptions, 'serves' | 'port' | 'inbox'>;

export class HomeConnection implements Transport {
  readonly #home: Home;
  readonly #options: HomeOptions;
  readonly #signal: AbortSignal;
  #holder: Holder | undefined;
  #host: EmbeddedHost | undefined;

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

  async send(call: Call): Promise<Reply> {
    for (;;) {
      const holder = (this.#holder ??= await this.#connect());
      const url = new URL(`${holder.url}/v1/${segment(this.#options.project)}${call.path}`);
      try {
        const reply = await exchange(url, call, addressedTo(holder, this.#signal));
        if (reply.status !== MISDIRECTED) return reply;
      } catch (error) {
        if (!(error instanceof NoReply) || this.#host || this.#signal.aborted) throw error;
        if (error.delivered && !call.repeatable) {
          const message = `Process ${holder.pid} ended before it answered, and may or may not have done this`;
          throw new OutcomeUnknown(`${message}. See "calor events" before you repeat it`, { cause: error });
        }
      }
      this.#holder = undefined;
    }
  }

  /** Holds the home, once any short command has let go of it. Gives the API's address. */
  async serve(port?: number, inbox?: string): Promise<string> {
    const { url } = await this.#waitFor(async () => {
      const own = await this.#tryHost({ serves: true, port, inbox });
      const other = own ? undefined : await this.#liveHolder();
      if (other?.serves)
        throw new Error(`Process ${other.pid} already serves ${this.#home.path} at ${other.url}`);
      return own;
    });
    return url;
  }

  /** If this process holds the home, it stays while operations are making progress. */
  async finishActiveWork(): Promise<void> {
    await telling(
      'Carrying on unfinished operations. Ctrl-C leaves them to the next command.',
      this.#host?.untilStill(this.#signal),
    );
  }

  async connect(): Promise<void> {
    this.#holder ??= await this.#connect();
  }

  async close(): Promise<void> {
    const waiting = 'Letting the steps in flight end. Ctrl-C stops at once, which is safe too.';
    const stopped = await telling(waiting, this.#host?.stop());
    if (stopped?.unfinished)
      note('Unfinished operations resume with the next calor command, or run under "calor serve".');
  }

  #connect(): Promise<Holder> {
    return this.#waitFor(async () => (await this.#tryHost({ serves: false })) ?? (await this.#join()));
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
    const hold = await this.#home.tryHold();
    if (!hold) return undefined;
    const { startHost } = await import('../infra/local/embedded-host.ts');
    this.#host = await startHost(this.#home, hold, {
      ...role,
      config,
      cloud: this.#options.cloud,
      warn: (message) => note(`warning: ${message}`),
      onError: (error) => note(`error: ${error instanceof Error ? error.stack : String(error)}`.split('\n')),
    });
    return this.#host.holder;
  }

  async #join(): Promise<Holder | undefined> {
    const holder = await this.#liveHolder();
    if (!holder) return undefined;
    const config = await this.configFile();
    const { cloud } = this.#options;
    const lacks = (what: string): string =>
      `Process ${holder.pid} holds this home, and was started without ${what}`;
    if (cloud !== undefined && cloud !== holder.cloud) {
      // A short command will let go of it.
      if (!holder.serves) return undefined;
      throw new Error(`${lacks(`--cloud ${cloud}`)}. Stop it, or start it again with that option`);
    }
    if (config !== undefined && config !== holder.config) note(`warning: ${lacks(config)}`);
    return holder;
  }

  /** The holder that the home names, if that very process answers at its address. */
  async #liveHolder(): Promise<Holder | undefined> {
    const holder = await this.#home.holder();
    if (!holder) return undefined;
    const options = addressedTo(holder, AbortSignal.timeout(PROBE_MS));
    const reply = await exchange(new URL(holder.url), { method: 'GET' }, options).catch(() => undefined);
    return reply?.headers[PROCESS_HEADER] === holder.process ? holder : undefined;
  }
}

function addressedTo(holder: Holder, signal: AbortSignal): ExchangeOptions {
  return { signal, careful: true, headers: { [PROCESS_HEADER]: holder.process } };
}

async function telling<T>(message: string, work: Promise<T> | undefined): Promise<T | undefined> {
  const timer = setTimeout(note, QUIET_MS, message);
  try {
    return await work;
  } finally {
    clearTimeout(timer);
  }
}
