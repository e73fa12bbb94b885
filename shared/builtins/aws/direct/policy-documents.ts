import type { ActionContext, Json } from '../../../plugin.ts';
import { parsed } from '../common/compare.ts';
import { retryable } from '../common/errors.ts';

const PROPAGATION_MS = 60_000;

/** IAM gives its documents URL-encoded. */
export function iamDocument(text: string | undefined): Json | undefined {
  return text === undefined ? undefined : parsed(text.startsWith('%') ? decodeURIComponent(text) : text);
}

/** A role that has just been made is not a valid principal for some seconds. */
export async function withNewPrincipals<T>({ now, startedAt }: ActionContext, call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    const isEarly =
      error instanceof Error &&
      /invalid principal|PrincipalNotFound|invalid value for the parameter policy/i.test(error.message);
    throw isEarly && now - startedAt < PROPAGATION_MS ? retryable(error.message) : error;
  }
}
