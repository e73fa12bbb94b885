import { LRUCache } from 'lru-cache';
import type { AwsAccess, AwsClientConfig, Cloud } from '../../builtins/aws/common/access.ts';
import type { ResourceType } from '../../definition/resource-plugin.ts';
import type { Setup } from '../../check/submission.ts';
import type { CompileCache, Compiled } from '../../check/tree.ts';
import { CLOUD_HINT } from '../../check/types.ts';
import { deployedProvider, PROVIDER } from '../../definition/provider.ts';
import type { Clock, RandomBytes } from '../../store/ports.ts';
import type { CloudPlace, Instance, Lease } from '../../state/records.ts';
import { Store } from '../../store/store.ts';
import { guardPort } from '../../store/unavailable.ts';
import type { EngineOptions } from './options.ts';
import { setupFrom } from './setup.ts';
import type { Workflows } from '../../protocol/workflows.ts';

const DEFAULT_LEASE_SECONDS = 120;
const COMPILED_TEMPLATES = 500;

/** What every part of the engine works with. */
export class Host {
  readonly store: Store;
  readonly workflows: Workflows;
  readonly clock: Clock;
  readonly random: RandomBytes;
  readonly setup: Setup;
  readonly leaseSeconds: number;
  readonly compiled: CompileCache = new LRUCache<string, Compiled>({ max: COMPILED_TEMPLATES });
  readonly #clients = new WeakMap<object, Map<string, unknown>>();
  readonly #queues = new Map<string, Promise<unknown>>();

  constructor(readonly options: EngineOptions) {
    this.store = new Store(options);
    this.workflows = guardPort(options.workflows);
    this.clock = options.clock;
    this.random = options.random;
    this.setup = setupFrom(options.settings);
    this.leaseSeconds = options.leaseSeconds ?? DEFAULT_LEASE_SECONDS;
  }

  /** A lease for one who will sleep for `seconds`, and then work. */
  lease(seconds = 0): Lease {
    return { until: this.clock.now() + (seconds + this.leaseSeconds) * 1000, process: this.options.process };
  }

  isLive({ until, process }: Lease): boolean {
    return until > this.clock.now() && process === this.options.process;
  }

  /** The plugin that an instance was made with, whatever its type is mapped to now. */
  pluginOf({ implementation }: Pick<Instance, 'implementation'>): ResourceType {
    const plugin =
      implementation === PROVIDER ? deployedProvider : this.setup.plugins.resources.get(implementation);
    if (!plugin) throw new Error(`No plugin provides the type "${implementation}" any more: add it again`);
    return plugin;
  }

  /** The host's way to AWS. Throws if it has none. */
  cloud(): Cloud {
    if (!this.options.cloud) throw new Error(`This host was not asked to use a cloud. ${CLOUD_HINT}`);
    return this.options.cloud;
  }

  /** Why what lies there cannot be worked on. In another account it would seem to be gone. */
  barrierTo(place: CloudPlace | undefined): string | undefined {
    if (!place) return undefined;
    if (!this.options.cloud)
      return 'it is in a cloud, and this host was not asked to use one. Pass --cloud aws';
    const { account } = this.setup.location;
    return account === place.account
      ? undefined
      : `it is in the account ${place.account}, and these credentials are of ${account}`;
  }

  aws(project: string, region: string): AwsAccess {
    const client = <Client>(kind: new (config: AwsClientConfig) => Client): Client => {
      const made = this.#clients.get(kind) ?? new Map<string, unknown>();
      const key = `${project} ${region}`;
      if (!made.has(key)) this.#clients.set(kind, made.set(key, new kind(this.cloud()(project, region))));
      return made.get(key) as Client;
    };
    return { region, client };
  }

  sleep(milliseconds: number): Promise<void> {
    return new Promise((resolve) => this.clock.after(milliseconds, resolve));
  }

  /** Takes turns within this process. It only spares conflicts: conditional writes keep things right. */
  async serialized<T>(key: string, work: () => Promise<T>): Promise<T> {
    const mine = (this.#queues.get(key) ?? Promise.resolve()).then(work, work);
    this.#queues.set(key, mine);
    try {
      return await mine;
    } finally {
      if (this.#queues.get(key) === mine) this.#queues.delete(key);
    }
  }
}
