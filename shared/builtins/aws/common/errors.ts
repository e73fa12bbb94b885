// Reading the AWS SDK's errors, and making the ones that the engine acts on.
import { messageOf } from '../../../values/diagnostics.ts';

/** `names` are error codes, such as `NoSuchBucket`, or patterns for them. */
export function isError(error: unknown, ...names: readonly (string | RegExp)[]): boolean {
  return (
    error instanceof Error &&
    names.some((name) => (typeof name === 'string' ? name === error.name : name.test(error.name)))
  );
}

/** Gives `undefined` if the call fails with one of these errors: "already gone", or "already done". */
export async function ignoring<T>(
  call: Promise<T>,
  ...names: readonly (string | RegExp)[]
): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isError(error, ...names)) return undefined;
    throw error;
  }
}

/** The engine calls the action again, with the same token, a limited number of times. */
export function retryable(message: string): Error {
  return Object.assign(new Error(message), { retryable: true });
}

/** Makes these errors of the call `retryable`. */
export function retrying<T>(call: Promise<T>, ...names: readonly (string | RegExp)[]): Promise<T> {
  return call.catch((error: unknown) => {
    throw isError(error, ...names) ? retryable(messageOf(error)) : error;
  });
}

export function nameTaken(kind: string, name: string): Error {
  return new Error(
    `The ${kind} "${name}" already exists, and this resource did not make it. Use another name`,
  );
}

export function gone(kind: string, name: string | undefined): Error {
  return Object.assign(new Error(`The ${kind} "${name}" does not exist`), { gone: true });
}
