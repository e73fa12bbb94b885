import { messageOf } from '../values/diagnostics.ts';

/** A call to the host failed. That says nothing about a resource, so the step is repeated rather than failed. */
export class Unavailable extends Error {
  override readonly name = 'Unavailable';
}

function unavailable(error: unknown): never {
  throw new Unavailable(messageOf(error), { cause: error });
}

/** The same port, with every failure reported as `Unavailable`. */
export function guardPort<Port extends object>(port: Port): Port {
  return new Proxy(port, {
    get(target, name): unknown {
      const member: unknown = target[name as keyof Port];
      if (typeof member !== 'function') return member;
      // An async function would cost more than most calls of an embedded table do.
      return (...args: unknown[]): Promise<unknown> => {
        try {
          return Promise.resolve(member.apply(target, args)).catch(unavailable);
        } catch (error) {
          return Promise.resolve(error).then(unavailable);
        }
      };
    },
  });
}
