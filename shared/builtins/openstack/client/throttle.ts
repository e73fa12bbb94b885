// Keeps a wide stack from flooding a service.
import { Congested } from './errors.ts';

/** With a request's own time limit, it is within what the engine gives one call of an action. */
const LONGEST_WAIT_MS = 15_000;

export class Throttle {
  #running = 0;
  readonly #waiting = new Set<() => void>();

  constructor(
    private readonly service: string,
    private readonly mostAtOnce: number,
  ) {}

  async run<T>(work: () => Promise<T>): Promise<T> {
    if (this.#running < this.mostAtOnce) this.#running++;
    else await this.#turn();
    try {
      return await work();
    } finally {
      const [next] = this.#waiting;
      if (next) next();
      else this.#running--;
    }
  }

  #turn(): Promise<void> {
    return new Promise((resolve, reject) => {
      const start = (): void => {
        clearTimeout(timer);
        this.#waiting.delete(start);
        resolve();
      };
      const timer = setTimeout(() => {
        this.#waiting.delete(start);
        reject(new Congested(`Too many requests are waiting for ${this.service}`));
      }, LONGEST_WAIT_MS);
      this.#waiting.add(start);
    });
  }
}
