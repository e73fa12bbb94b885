import type { Machine } from '../../../shared/protocol/workflows.ts';

type Job = () => Promise<void>;

/** First in, first out, without the cost of `Array.shift` on a long array. */
class Lane {
  #arriving: Job[] = [];
  #leaving: Job[] = [];

  add(job: Job): void {
    this.#arriving.push(job);
  }

  take(): Job | undefined {
    if (this.#leaving.length === 0)
      [this.#leaving, this.#arriving] = [this.#arriving.reverse(), this.#leaving];
    return this.#leaving.pop();
  }
}

/** Runs a bounded number of jobs at once. The machines take turns, so neither waits behind the other's backlog. */
export class InvocationQueue {
  readonly #lanes: Record<Machine, Lane> = { operation: new Lane(), resource: new Lane() };
  readonly #idleWaiters: (() => void)[] = [];
  readonly #maxWorkers: number;
  #workers = 0;
  #operationFirst = false;

  constructor(maxWorkers: number) {
    if (!(maxWorkers >= 1)) throw new RangeError('maxConcurrentInvocations must be at least 1');
    this.#maxWorkers = maxWorkers;
  }

  add(machine: Machine, job: Job): void {
    this.#lanes[machine].add(job);
    if (this.#workers >= this.#maxWorkers) return;
    this.#workers++;
    // A handler never runs inside the call that started or woke its execution.
    void Promise.resolve().then(() => this.#work());
  }

  idle(): Promise<void> {
    return this.#workers === 0
      ? Promise.resolve()
      : new Promise((resolve) => this.#idleWaiters.push(resolve));
  }

  #take(): Job | undefined {
    const { operation, resource } = this.#lanes;
    this.#operationFirst = !this.#operationFirst;
    return this.#operationFirst
      ? (operation.take() ?? resource.take())
      : (resource.take() ?? operation.take());
  }

  async #work(): Promise<void> {
    try {
      for (let job = this.#take(); job; job = this.#take()) await job();
    } finally {
      if (--this.#workers === 0) for (const resolve of this.#idleWaiters.splice(0)) resolve();
    }
  }
}
