// For a host that works with its callers' rights, and not with credentials of its own.
import type { Connections } from './setup.ts';

/** Text that lets the host act for a caller once the request is over. It is stored encrypted. */
export type Grant = string;

/** Whoever makes a request. */
export interface Caller {
  /** They take the place of all the host's own. */
  readonly clouds: Connections;
  /** Called before an operation begins, and may refuse it. `id` is what `revoke` will be given. */
  delegate(id: string): Promise<Grant>;
  /** What the grant allows and this caller may not do, as a phrase. */
  lacks(grant: Grant): string | undefined;
}

export interface Delegations {
  /** It is asked at every step, so it does no I/O itself. */
  connect(grant: Grant): Connections;
  /** With no grant, `delegate` failed or was cut short, and may have made one. It may be called again. */
  revoke(id: string, grant: Grant | undefined): Promise<void>;
}

/** For whom a host works: a request's caller, or one of its stored delegations. */
export interface Principal {
  readonly clouds: Connections;
  readonly caller?: Caller;
  readonly delegation?: string;
}
