import type { Answer, Lookup } from '../../definition/lookups.ts';
import type { RemoteFiles } from '../../protocol/requests.ts';
import type { Workflows } from '../../protocol/workflows.ts';
import type { StorePorts } from '../../store/store-ports.ts';
import type { Delegations } from './callers.ts';
import type { Host } from './host.ts';
import type { Connections, Settings } from './setup.ts';
import type { StandIns } from './simulated.ts';

export interface CoreOptions extends StorePorts {
  readonly workflows: Workflows;
  readonly settings?: Settings;
  /** Where the API is reached, without `/v1`. Signal URLs start with it. */
  readonly signalBase: () => string;
  /** For a host that is the store's only user: a fresh ID, by which it knows earlier processes' work as dead. */
  readonly process?: string;
  /** How long a silent handler is believed to be at work. It must outlast the handlers' own time limit. */
  readonly leaseSeconds?: number;
  /** How many handlers may run at once, on a host that turns away any more. Without it, the host queues them. */
  readonly concurrency?: () => Promise<number>;
  /** A tree that takes longer to check is accepted, and checked in full before any resource is touched. */
  readonly validationSeconds?: number;
  /** @internal Awaited often in long work that needs no I/O, for a host whose one thread has other work too. */
  readonly giveWay?: () => Promise<void> | undefined;
  /** @internal The fewest resources of a stack that has a checkpoint. */
  readonly checkpointsFrom?: number;
  /** By name. A type that needs any other cloud is refused, unless the stack is simulated. */
  readonly clouds?: Connections;
  /** Whom operations are recorded as begun by. */
  readonly actor?: string;
  /** @internal Every stack that it makes is simulated, and it changes no real one. */
  readonly simulates?: boolean;
  /** @internal For a host that `simulates`. */
  readonly standIns?: StandIns;
  /** @internal A project's own, besides `clouds`. It is asked often. */
  readonly projectClouds?: (project: string) => Connections | undefined;
  /** @internal For a host that acts for its callers. */
  readonly delegations?: Delegations;
  /** @internal The engine's own, given here since lookups lie below what can evaluate another stack. */
  readonly readOutput?: (host: Host, project: string, simulated: boolean, lookup: Lookup) => Promise<Answer>;
  /** Without it, every file must be sent with the request. */
  readonly remoteFiles?: RemoteFiles;
}
