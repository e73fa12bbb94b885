import { messageOf } from '../values/diagnostics.ts';

/** A call to the host failed. That says nothing about a resource, so the step is repeated rather than failed. */
export class Unavailable extends Error {
  override readonly name = 'Unavailable';
}

/** The same port, with every failure reported as `Unavailable`. */
export function guardPort<Port extends object>(port: Port): Port {
  return new Proxy(port, {
    get(target, name): unknown {
      const member: unknown = Reflect.get(target, name);
      if (typeof member !== 'function') return member;
      return async (...args: unknown[]): Promise<unknown> => {
        try {
          return await Reflect.apply(member, target, args);
        } catch (error) {
          throw new Unavailable(messageOf(error), { cause: error });
        }
      };
    },
  });
}
