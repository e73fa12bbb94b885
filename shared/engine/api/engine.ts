import type { Setup } from '../../check/submission.ts';
import type { Sweep } from '../../protocol/views.ts';
import type { Invocation, NodeRef, OperationRef, Turn, Verdict } from '../../protocol/workflows.ts';
import type { Value } from '../../values/values.ts';
import { advance } from '../operations/advance.ts';
import { sweep } from '../operations/sweep.ts';
import { traced } from '../queries/traces.ts';
import { serveDocument, type DocumentAddress } from '../requests/resource-urls.ts';
import { ServerCalls } from '../requests/server-calls.ts';
import { signalByToken } from '../requests/signals.ts';
import { Host } from '../runtime/host.ts';
import type { CoreOptions } from '../runtime/options.ts';
import type { BuiltIns } from '../runtime/setup.ts';
import { step } from '../steps/step.ts';
import { Project } from './project.ts';
import { tidy } from './tidy.ts';

/** The engine, on the built-ins that it is given. */
export class Engine {
  /** @internal */
  readonly setup: Setup;
  readonly #host: Host;

  constructor(options: CoreOptions, builtIns: BuiltIns) {
    this.#host = new Host(options, builtIns);
    this.setup = this.#host.setup;
  }

  project(name: string): Project {
    return new Project(this.#host, name);
  }

  /** A signal to a resource's own URL, whose token stands in for credentials. */
  signal(stackId: string, resource: string, token: string, payload: Value): Promise<void> {
    return signalByToken(this.#host, { stackId, resource, token }, payload);
  }

  /** @internal What whoever has a stack's URL may ask of it. */
  serverCalls(stackId: string, token: string): Promise<ServerCalls> {
    return ServerCalls.open(this.#host, stackId, token);
  }

  /** @internal What a resource serves under its own URL. */
  document(address: DocumentAddress): Promise<string> {
    return serveDocument(this.#host, address);
  }

  /** The operation machine's handler. */
  async operation(event: Invocation<OperationRef>): Promise<Turn<OperationRef> & Verdict> {
    return { ref: event.ref, round: event.round + 1, ...(await traced(this.#host, event, advance)) };
  }

  /** The resource machine's handler. */
  async step(event: Invocation<NodeRef>): Promise<Turn<NodeRef> & Verdict> {
    return { ref: event.ref, round: event.round + 1, ...(await traced(this.#host, event, step)) };
  }

  /** Revives operations whose execution has been lost. A host calls it when it starts, and on a schedule. */
  sweep(): Promise<Sweep> {
    return sweep(this.#host);
  }

  /** Drops some of what has outlived the retention. Gives 0 when nothing was due. A host calls it on a schedule. */
  tidy(): Promise<number> {
    return tidy(this.#host);
  }
}
