// Step Functions for the embedded host: the same definitions, run in this process on an injected clock.
import type { Machine, NodeRef, OperationRef, Turn, Workflows } from '../../../shared/protocol/workflows.ts';
import type { Clock, RandomBytes } from '../../../shared/store/ports.ts';
import type { Json, JsonObject } from '../../../shared/values/values.ts';
import { Execution, type Counters, type Outcome, type Runtime } from './execution.ts';
import { InvocationQueue, type Defer } from './invocation-queue.ts';
import { checkExecutionName, transmit } from './limits.ts';
import { readMachine, type StateMachine } from './schema.ts';

export interface ExecutionName {
  readonly machine: Machine;
  readonly name: string;
}

export type ExecutionEnd = ExecutionName &
  Outcome & { readonly input: Json; readonly startedAt: number; readonly endedAt: number };

export interface LocalWorkflowsOptions {
  readonly definitions: Readonly<Record<Machine, JsonObject>>;
  readonly invoke: (functionName: string, payload: Json) => Promise<unknown>;
  readonly clock: Clock;
  readonly random: RandomBytes;
  readonly maxConcurrentInvocations?: number;
  /** All the invocations that are due by then start together. The default is at once. */
  readonly defer?: Defer;
  /** Must not throw. Not called for executions that are killed or stopped. */
  readonly onExecutionEnd?: (end: ExecutionEnd) => void;
}

/** At least this many closed names are remembered, and at most twice as many. */
const CLOSED_NAMES = 50_000;

/** More than the lanes of one stack, so that they share each wait for the disk. */
const USUAL_INVOCATIONS = 128;

function keyOf(machine: Machine, name: string): string {
  return `${machine}:${name}`;
}

export class LocalWorkflows implements Workflows {
  readonly #options: LocalWorkflowsOptions;
  readonly #machines: Record<Machine, { definition: StateMachine; around: Runtime }>;
  readonly #queue: InvocationQueue;
  readonly #counters: Counters = { executions: 0, transitions: 0, invocations: 0 };
  readonly #tokens = new Map<string, () => void>();
  readonly #running = new Map<string, ExecutionName & { execution: Execution }>();
  #closedLately = new Set<string>();
  #closedEarlier = new Set<string>();
  #stopped = false;
  #nextRest: Promise<void> | undefined;
  #announceRest = (): void => {};

  /** Throws if a definition uses anything that the interpreter does not know. */
  constructor(options: LocalWorkflowsOptions) {
    const { definitions, invoke, clock, random, maxConcurrentInvocations = USUAL_INVOCATIONS } = options;
    this.#options = options;
    this.#queue = new InvocationQueue(maxConcurrentInvocations, options.defer);
    const common = { invoke, clock, random, counters: this.#counters, tokens: this.#tokens };
    const prepare = (machine: Machine): { definition: StateMachine; around: Runtime } => ({
      definition: readMachine(machine, definitions[machine]),
      around: { ...common, enqueue: (job) => this.#queue.add(machine, job) },
    });
    this.#machines = { operation: prepare('operation'), resource: prepare('resource') };
  }

  /** The totals so far. */
  get counters(): Readonly<Counters> {
    return { ...this.#counters };
  }

  async start(machine: Machine, name: string, turn: Turn<OperationRef | NodeRef>): Promise<void> {
    checkExecutionName(name);
    const input = transmit(turn);
    const key = keyOf(machine, name);
    const exists = this.#running.has(key) || this.#closedLately.has(key) || this.#closedEarlier.has(key);
    if (exists || this.#stopped) return;
    const { clock, onExecutionEnd } = this.#options;
    const { definition, around } = this.#machines[machine];
    const startedAt = clock.now();
    const execution = new Execution(definition, around, (outcome) => {
      this.#close(key);
      onExecutionEnd?.({ machine, name, input, ...outcome, startedAt, endedAt: clock.now() });
    });
    this.#running.set(key, { machine, name, execution });
    this.#counters.executions++;
    execution.start(input);
  }

  async wake(token: string): Promise<void> {
    this.#tokens.get(token)?.();
  }

  running(): ExecutionName[] {
    return Array.from(this.#running.values(), ({ machine, name }) => ({ machine, name }));
  }

  /** Resolves once no invocation is queued or in flight. Executions may still wait for the clock or a token. */
  idle(): Promise<void> {
    return this.#queue.idle();
  }

  /** Resolves the next time that the last running execution ends. */
  nextRest(): Promise<void> {
    return (this.#nextRest ??= new Promise((resolve) => (this.#announceRest = resolve)));
  }

  /** Loses an execution, and its name with it. An invocation in flight runs on, unheard. */
  kill(machine: Machine, name: string): void {
    const key = keyOf(machine, name);
    this.#running.get(key)?.execution.stopWaiting();
    this.#running.delete(key);
  }

  /** Drops every execution, ignores later starts, and waits for the invocations in flight. */
  stop(): Promise<void> {
    this.#stopped = true;
    for (const { machine, name } of this.running()) this.kill(machine, name);
    return this.idle();
  }

  #close(key: string): void {
    this.#running.delete(key);
    if (this.#running.size === 0) {
      this.#nextRest = undefined;
      this.#announceRest();
    }
    if (this.#closedLately.add(key).size < CLOSED_NAMES) return;
    this.#closedEarlier = this.#closedLately;
    this.#closedLately = new Set();
  }
}
