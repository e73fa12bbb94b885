// What a caller may ask, on a host that tells its callers apart.
import type { Project } from '../../shared/engine/api/project.ts';
import type { ValueMap } from '../../shared/values/values.ts';
import { ApiError } from '../http/errors.ts';
import { asksToReveal } from './common/reveal.ts';
import type { Call, Route } from './common/route.ts';

export interface Admitted {
  readonly project: Project;
  /** A reader changes nothing, and is shown no secret. */
  readonly isReader: boolean;
}

/** Throws an `ApiError` to turn the request away. */
export type Authenticate = (request: Request) => Promise<Admitted>;

/** Each of these URLs holds its own token, and no project is named "signal". */
export function isSignalPath(pathname: string): boolean {
  return pathname.startsWith('/v1/signal/');
}

/** It judges the route that will answer, so no spelling of a path gets by. It comes before the body is read. */
export async function admit(
  authenticate: Authenticate | undefined,
  route: Route,
  request: Request,
  rawQuery: ValueMap,
): Promise<Pick<Call, 'own' | 'rawQuery'>> {
  // The list of versions is open, as Heat's is: it is what a load balancer asks for.
  if (!authenticate || route.path === '/' || isSignalPath(route.path)) return { rawQuery };
  const { project: own, isReader } = await authenticate(request);
  if (!isReader) return { own, rawQuery };
  if (route.method !== 'GET') throw new ApiError(403, 'Forbidden', 'A reader may only read.');
  if (asksToReveal(route.path, new URL(request.url)))
    throw new ApiError(403, 'Forbidden', 'This shows hidden values, which a reader may not see.');
  // Some routes reveal unless they are told not to.
  return { own, rawQuery: route.query?.['reveal'] ? new Map(rawQuery).set('reveal', 'false') : rawQuery };
}
