// A process that runs an engine. Every call that leaves it takes time, and may meet a fault.
import type { Clock } from '../../shared/store/ports.ts';
import { MINUTE, SECOND, type World } from './world.ts';

export type Service = 'store' | 'workflow' | 'cloud';

const NAMES = { store: 'the store', workflow: 'the workflows', cloud: 'the cloud' } as const;
const READS = new Set(['get', 'query', 'list', 'unwrap', 'describe']);

function throttled(): Error {
  return Object.assign(new Error('Rate exceeded'), { name: 'ThrottlingException' });
}

function hungUp(): Error {
  return Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });
}

export class Worker implements Clock {
  isDead = false;
  /** Rejects when it crashes. */
  readonly death: Promise<never>;
  #die = (): void => {};
  #frozenUntil = 0;

  constructor(
    private readonly world: World,
    readonly name: string,
    /** Whether a call that it has sent can still arrive after its death. */
    private readonly isRemote: boolean,
  ) {
    this.death = new Promise((_, reject) => (this.#die = () => reject(new Crash())));
    this.death.catch(() => undefined);
  }

  now(): number {
    return this.world.clock.now();
  }

  /** No timer fires in a dead process, so nothing that it awaits ever settles and no catch block runs. */
  after(milliseconds: number, callback: () => void): () => void {
    const fire = (): void => {
      if (this.isDead) return;
      if (this.now() >= this.#frozenUntil) callback();
      else cancel = this.world.clock.after(this.#frozenUntil - this.now(), fire);
    };
    let cancel = this.world.clock.after(milliseconds, fire);
    return () => cancel();
  }

  /** The same port, as this process reaches it. */
  reach<Port extends object>(service: Service, port: Port): Port {
    return new Proxy(port, {
      get: (target, method: string) => {
        const member = Reflect.get(target, method) as (() => unknown) | undefined;
        return (
          member &&
          ((...args: unknown[]) =>
            this.#call(service, method, async () => Reflect.apply(member, target, args)))
        );
      },
    });
  }

  #crash(): Promise<never> {
    this.isDead = true;
    this.#die();
    return never();
  }

  async #call(service: Service, method: string, act: () => Promise<unknown>): Promise<unknown> {
    const { world } = this;
    const { outages } = world;
    if (this.isDead) return never();
    const where = `${this.name} ${method}`;
    world.calls++;
    if (world.strikes(`crash before a ${service} call`, where)) return this.#crash();
    const holdUp = this.#holdUp(service, where);
    const isOvertakable = holdUp > 0 && !READS.has(method);
    if (isOvertakable) world.heldUp++;
    await world.sleep(world.between(1, 20) + holdUp);
    if (isOvertakable) world.heldUp--;
    if (this.isDead && !this.isRemote) return never();

    if (world.strikes('outage', `${service} ${where}`, service === 'store' ? 0.2 : 5))
      outages.set(service, this.now() + world.between(SECOND, (service === 'cloud' ? 12 : 2) * MINUTE));
    const isRefused =
      this.now() < (outages.get(service) ?? 0) || world.strikes(`throttled by ${NAMES[service]}`, where);
    const outcome = isRefused ? Promise.reject(throttled()) : this.#deliver(service, method, act);
    await outcome.catch(() => undefined);

    if (this.isDead) return never();
    if (world.strikes(`crash after a ${service} call`, where)) return this.#crash();
    const delay = this.#holdUp(service, `${where}'s reply`);
    if (delay > 0 || this.now() < this.#frozenUntil)
      await new Promise<void>((resolve) => this.after(delay, resolve));
    return outcome;
  }

  /** When a write's reply is lost, the client either gives up or sends the write again. */
  async #deliver(service: Service, method: string, act: () => Promise<unknown>): Promise<unknown> {
    const { world } = this;
    const reply = await act();
    if (READS.has(method) || !world.strikes(`lost reply from ${NAMES[service]}`, `${this.name} ${method}`))
      return reply;
    if (world.random.chance(40)) throw hungUp();
    await world.sleep(world.random.pick([30, 300, 3000]));
    return this.isDead ? never() : act();
  }

  #holdUp(service: Service, where: string): number {
    const { world } = this;
    if (!world.strikes('call outlives its lease', where, service === 'cloud' ? 30 : 1))
      return world.strikes('slow call', where) ? world.between(100, 6 * SECOND) : 0;
    const delay = world.between(2 * MINUTE + SECOND, 7 * MINUTE);
    // Either the call is held up on its way, or the whole process is.
    if (world.random.chance(50)) this.#frozenUntil = this.now() + delay;
    return delay;
  }
}

export class Crash extends Error {
  override readonly name = 'Runtime.ExitError';
}

function never(): Promise<never> {
  return new Promise(() => {});
}
