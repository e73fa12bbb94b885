import type { Setup } from '../../check/submission.ts';
import type { CompileCache, Compiled } from '../../check/tree.ts';
import { WeakCache } from '../../check/weak-cache.ts';
import { deployedProvider, PROVIDER } from '../../definition/provider.ts';
import type { ResourceType } from '../../definition/resource-plugin.ts';
import type { Workflows } from '../../protocol/workflows.ts';
import type { Lease } from '../../state/common.ts';
import type { Instance } from '../../state/resource.ts';
import type { Clock, RandomBytes } from '../../store/ports.ts';
import { Store } from '../../store/store.ts';
import { guardPort } from '../../store/unavailable.ts';
import { clipped } from '../../values/text.ts';
import type { Principal } from './callers.ts';
import { HostClouds } from './clouds.ts';
import type { CoreOptions } from './options.ts';
import { setupOf, setupWith, type BuiltIns } from './setup.ts';

const DEFAULT_LEASE_SECONDS = 120;
const LONGEST_ACTOR = 300;

/** What every part of the engine works with. */
export class Host {
  readonly store: Store;
  readonly workflows: Workflows;
  readonly clock: Clock;
  readonly random: RandomBytes;
  readonly setup: Setup;
  readonly leaseSeconds: number;
  readonly compiled: CompileCache;
  readonly clouds: HostClouds;
  #withoutRole: Host | undefined;
  readonly #queues: Map<string, Promise<unknown>>;

  /** One that is made from another differs from it only in its clouds. */
  constructor(
    readonly options: CoreOptions,
    from: BuiltIns | Host,
    readonly principal?: Principal,
  ) {
    const base = from instanceof Host ? from : undefined;
    this.workflows = guardPort(options.workflows);
    this.clock = options.clock;
    this.random = options.random;
    this.setup =
      from instanceof Host
        ? setupOf(from.setup.plugins, options.settings, options.clouds)
        : setupWith(from, options.settings, options.clouds);
    this.compiled = base?.compiled ?? new WeakCache<Compiled>();
    this.#queues = base ? base.#queues : new Map<string, Promise<unknown>>();
    this.store = base?.store ?? new Store(options, this.setup.plugins.defaultCloud.name);
    this.clouds = new HostClouds(this.setup, options.clouds ?? new Map(), options.settings?.roleAccounts);
    this.leaseSeconds = options.leaseSeconds ?? DEFAULT_LEASE_SECONDS;
  }

  /** With nothing of the host's own to lend: no cloud, and no way to fetch a file. */
  actingFor(principal: Principal): Host {
    return new Host({ ...this.options, clouds: principal.clouds, remoteFiles: undefined }, this, principal);
  }

  /** With the project's own clouds too. */
  inProject(project: string): Host {
    const { projectClouds, clouds = [] } = this.options;
    const own = projectClouds?.(project);
    return own ? new Host({ ...this.options, clouds: new Map([...clouds, ...own]) }, this) : this;
  }

  /** For the requests of one whom the host has told from others. */
  by(actor: string): Host {
    return new Host({ ...this.options, actor: clipped(actor, LONGEST_ACTOR) }, this, this.principal);
  }

  /** As a stack's role in the default cloud, or with none as itself. */
  as(role: string | undefined): Host {
    const own = this.#withoutRole ?? this;
    const { options, principal, setup } = own;
    const { name } = setup.plugins.defaultCloud;
    const connection = options.clouds?.get(name);
    if (role === undefined || !connection) return own;
    const clouds = new Map(options.clouds);
    // Never the host's own rights in the role's place.
    if (connection.assume) clouds.set(name, connection.assume(role));
    else clouds.delete(name);
    const host = new Host({ ...options, clouds }, own, principal);
    host.#withoutRole = own;
    return host;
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
      implementation === PROVIDER
        ? deployedProvider(this.setup.plugins)
        : this.setup.plugins.resources.get(implementation);
    if (!plugin) throw new Error(`No plugin provides the type "${implementation}" any more: add it again`);
    return plugin;
  }

  sleep(milliseconds: number): Promise<void> {
    return new Promise((resolve) => this.clock.after(milliseconds, resolve));
  }

  /** Runs one at a time within this process. It only spares conflicts: conditional writes keep things right. */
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
