// One execution. It moves through states at once until it must wait for a function, a token or the clock.
import { Buffer } from 'node:buffer';
import type { Clock, RandomBytes } from '../../../shared/store/ports.ts';
import type { Json } from '../../../shared/values/values.ts';
import { functionError, isRecoverable, runtimeError, StatesError } from './errors.ts';
import { MAX_HISTORY_EVENTS, payloadText, transmit, withinLimit } from './limits.ts';
import { INVOKE_AND_WAIT, type Retrier, type StateMachine, type TaskState } from './schema.ts';
import { exitOf, payloadOf, taskExit, timeoutOf, withResult, type Exit } from './states.ts';

export interface Counters {
  executions: number;
  /** States entered, and retries. */
  transitions: number;
  invocations: number;
}

export type Outcome =
  | { readonly status: 'SUCCEEDED'; readonly output: Json }
  | { readonly status: 'FAILED'; readonly error: string; readonly cause?: string };

export interface Runtime {
  readonly clock: Clock;
  readonly random: RandomBytes;
  readonly counters: Counters;
  /** What to do when each live task token comes back. */
  readonly tokens: Map<string, () => void>;
  invoke(functionName: string, payload: Json): Promise<unknown>;
  enqueue(job: () => Promise<void>): void;
}

/** One stay in a Task state, across its retries. */
interface Visit {
  readonly state: TaskState;
  readonly input: Json;
  /** By retrier, since each has its own count. */
  readonly retries: readonly number[];
}

/** One try of a task. Only the execution's current attempt may move it on. */
interface Attempt {
  readonly visit: Visit;
  readonly token: string | undefined;
}

function retryDelay(retrier: Retrier, retries: number, random: RandomBytes): number {
  const backoff = retrier.IntervalSeconds * retrier.BackoffRate ** retries;
  const milliseconds = 1000 * Math.min(backoff, retrier.MaxDelaySeconds);
  const share = Buffer.from(random(4)).readUInt32BE() / 2 ** 32;
  return Math.round(milliseconds * share);
}

export class Execution {
  /** ExecutionStarted is the first. */
  #events = 1;
  #attempt: Attempt | undefined;
  #cancelTimer: (() => void) | undefined;

  constructor(
    private readonly machine: StateMachine,
    private readonly around: Runtime,
    private readonly onEnd: (outcome: Outcome) => void,
  ) {}

  start(input: Json): void {
    this.#advance(() => this.#enter(this.machine.StartAt, input));
  }

  /** Lets go of everything that could move the execution on. */
  stopWaiting(): void {
    if (this.#attempt?.token !== undefined) this.around.tokens.delete(this.#attempt.token);
    this.#cancelTimer?.();
    this.#attempt = this.#cancelTimer = undefined;
  }

  #end(outcome: Outcome): void {
    this.stopWaiting();
    this.onEnd(outcome);
  }

  /** The last event of a full history is kept for the one that closes the execution. */
  #record(events: number): void {
    this.#events += events;
    if (this.#events >= MAX_HISTORY_EVENTS) {
      throw runtimeError(
        `The execution reached the maximum number of history events (${MAX_HISTORY_EVENTS}).`,
      );
    }
  }

  /** Does some work in the current state and, if that gives an exit, goes on until a state has to wait. */
  #advance(work: () => Exit | undefined): void {
    try {
      let checked: Json | undefined;
      for (let exit = work(); exit; exit = this.#enter(exit.next, exit.output)) {
        // Most states pass on what they were given.
        if (exit.output !== checked) payloadText((checked = exit.output));
        this.#record(1); // StateExited
        if (exit.next === undefined) return this.#end({ status: 'SUCCEEDED', output: exit.output });
      }
    } catch (failure) {
      if (!(failure instanceof StatesError)) throw failure;
      this.#end({ status: 'FAILED', error: failure.error, cause: failure.cause });
    }
  }

  #after(milliseconds: number, work: () => Exit | undefined): undefined {
    this.#cancelTimer = this.around.clock.after(milliseconds, () => {
      this.#cancelTimer = undefined;
      this.#advance(work);
    });
  }

  #enter(name: string, input: Json): Exit | undefined {
    const state = this.machine.States[name];
    if (!state) throw runtimeError(`There is no state ${name}`);
    this.#record(1); // StateEntered
    this.around.counters.transitions++;
    if (state.Type === 'Task') return this.#schedule({ state, input, retries: [] });
    const exit = exitOf(state, input);
    return exit.seconds === undefined ? exit : this.#after(exit.seconds * 1000, () => exit);
  }

  #schedule(visit: Visit): Exit | undefined {
    const { state, input } = visit;
    const token =
      state.Resource === INVOKE_AND_WAIT
        ? Buffer.from(this.around.random(24)).toString('base64url')
        : undefined;
    return this.#recovering(visit, () => {
      const timeoutSeconds = timeoutOf(state, input);
      const event = transmit(payloadOf(state, input, token));
      this.#record(token === undefined ? 2 : 3); // TaskScheduled, TaskStarted, and TaskSubmitted with a token
      const attempt = (this.#attempt = { visit, token });
      if (token !== undefined) this.around.tokens.set(token, () => this.#settle(attempt, () => ({})));
      this.around.enqueue(() => this.#call(attempt, event, timeoutSeconds));
      return undefined;
    });
  }

  async #call(attempt: Attempt, event: Json, timeoutSeconds: number | undefined): Promise<void> {
    if (this.#attempt !== attempt) return;
    const fail = (failure: StatesError): void =>
      this.#settle(attempt, () => {
        throw failure;
      });
    // A task's time runs from its start, so waiting in the queue does not use it up.
    if (timeoutSeconds !== undefined) {
      const timeOut = (): void => fail(new StatesError('States.Timeout', undefined));
      this.#cancelTimer = this.around.clock.after(timeoutSeconds * 1000, timeOut);
    }
    this.around.counters.invocations++;
    let reply: string | undefined;
    try {
      reply = JSON.stringify(await this.around.invoke(attempt.visit.state.Parameters.FunctionName, event));
    } catch (thrown) {
      return fail(functionError(thrown));
    }
    if (attempt.token !== undefined) return;
    this.#settle(attempt, () => {
      const result = `{"ExecutedVersion":"$LATEST","Payload":${reply ?? 'null'},"StatusCode":200}`;
      return JSON.parse(withinLimit(result)) as Json;
    });
  }

  #settle(attempt: Attempt, result: () => Json): void {
    if (this.#attempt !== attempt) return;
    this.stopWaiting();
    const { visit } = attempt;
    this.#advance(() => {
      this.#record(1); // TaskSucceeded, TaskFailed or TaskTimedOut
      return this.#recovering(visit, () => taskExit(visit.state, visit.input, result()));
    });
  }

  /** Applies the state's Retry and Catch to whatever `work` throws. */
  #recovering(visit: Visit, work: () => Exit | undefined): Exit | undefined {
    try {
      return work();
    } catch (failure) {
      if (!(failure instanceof StatesError && isRecoverable(failure))) throw failure;
      const { state, input } = visit;
      const { Retry = [], Catch: [catcher] = [] } = state;
      const index = Retry.findIndex(
        ({ ErrorEquals: [name] }) => name === failure.error || name === 'States.ALL',
      );
      const [retrier, retries] = [Retry[index], visit.retries[index] ?? 0];
      if (retrier && retries < retrier.MaxAttempts) {
        return this.#after(retryDelay(retrier, retries, this.around.random), () => {
          this.around.counters.transitions++;
          const counts = Retry.map((_, other) => (visit.retries[other] ?? 0) + Number(other === index));
          return this.#schedule({ ...visit, retries: counts });
        });
      }
      if (!catcher) throw failure;
      const report = { Error: failure.error, Cause: failure.cause ?? '' };
      return { output: withResult(input, catcher.ResultPath, report), next: catcher.Next };
    }
  }
}
