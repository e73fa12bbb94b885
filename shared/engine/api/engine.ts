import type { Setup } from '../../check/submission.ts';
import type { Value } from '../../values/values.ts';
import { HelperCalls } from '../requests/server-calls.ts';
import { serveDocument, type DocumentAddress } from '../requests/documents.ts';
import { Host } from '../runtime/host.ts';
import { advance } from '../operations/advance.ts';
import { sweep } from '../operations/sweep.ts';
import type { EngineOptions } from '../runtime/options.ts';
import { Project } from './project.ts';
import { signalByToken } from '../requests/signals.ts';
import { step } from '../steps/step.ts';
import { tidy } from './tidy.ts';
import { traced } from '../queries/traces.ts';
import type { Sweep } from '../../protocol/views.ts';
import type { Invocation, NodeRef, OperationRef, Turn, Verdict } from '../../protocol/workflows.ts';

/** Calor, on whatever storage and state machines it is given. It keeps only caches, so any number can run at once. */
export class Engine {
  /** @internal */
  readonly setup: Setup;
  readonly #host: Host;

  constructor(options: EngineOptions) {
    this.#host = new Host(options);
    this.setup = this.#host.setup;
  }

  project(name: string): Project {
    return new Project(this.#host, name);
  }

  /** A signal to a resource's own URL, whose token stands in for credentials. */
  signal(stackId: string, resource: string, token: string, payload: Value): Promise<void> {
    return signalByToken(this.#host, stackId, resource, token, payload);
  }

  /** @internal What the holder of a stack's `Calor::CfnUrl` may ask of it. */
  helperCalls(stackId: string, token: string): Promise<HelperCalls> {
    return HelperCalls.open(this.#host, stackId, token);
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
