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

/** Calls `start` later, so that no handler runs inside the call that started or woke its execution. */
export type Defer = (start: () => void) => unknown;

/** Runs a bounded number of jobs at once. The machines take turns, so neither waits behind the other's backlog. */
export class InvocationQueue {
  readonly #lanes: Record<Machine, Lane> = { operation: new Lane(), resource: new Lane() };
  readonly #idleWaiters: (() => void)[] = [];
  readonly #mostRunning: number;
  readonly #defer: Defer;
  #waiting = 0;
  #running = 0;
  #isStartDue = false;
  #operationFirst = false;

  constructor(mostRunning: number, defer: Defer = (start) => Promise.resolve().then(start)) {
    if (!(mostRunning >= 1)) throw new RangeError('maxConcurrentInvocations must be at least 1');
    this.#mostRunning = mostRunning;
    this.#defer = defer;
  }

  add(machine: Machine, job: Job): void {
    this.#lanes[machine].add(job);
    this.#waiting++;
    this.#startSoon();
  }

  idle(): Promise<void> {
    return this.#waiting + this.#running === 0
      ? Promise.resolve()
      : new Promise((resolve) => this.#idleWaiters.push(resolve));
  }

  #startSoon(): void {
    if (this.#isStartDue) return;
    this.#isStartDue = true;
    this.#defer(() => {
      this.#isStartDue = false;
      while (this.#waiting > 0 && this.#running < this.#mostRunning) void this.#runNext();
    });
  }

  #take(): Job | undefined {
    const { operation, resource } = this.#lanes;
    this.#operationFirst = !this.#operationFirst;
    return this.#operationFirst
      ? (operation.take() ?? resource.take())
      : (resource.take() ?? operation.take());
  }

  async #runNext(): Promise<void> {
    this.#waiting--;
    this.#running++;
    try {
      await this.#take()?.();
    } finally {
      this.#running--;
      if (this.#waiting > 0) this.#startSoon();
      else if (this.#running === 0) for (const resolve of this.#idleWaiters.splice(0)) resolve();
    }
  }
}
