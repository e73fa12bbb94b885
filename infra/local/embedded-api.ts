// The API as the embedded host serves it. Its callers are the owner's, so they are told the cause of a fault.
import { ApiError, errorResponse, serversFault } from '../../lambdas/http/errors.ts';
import { hostedApi } from '../../lambdas/heat/hosted.ts';
import type { Engine } from '../../shared/assembly.ts';
import { messageOf } from '../../shared/values/diagnostics.ts';
import { diskFullMessage, isDiskFull, type DiskWatch } from './disk-full.ts';
import { withDurableReplies } from './durable-replies.ts';
import type { LmdbTable } from './lmdb-table.ts';
import type { Handler } from './loopback-server.ts';

const UNSTORED = 'This request was accepted as it filled, so it may take effect then: see "calor events"';

interface Parts {
  readonly engine: Engine;
  readonly table: LmdbTable;
  readonly disk: DiskWatch;
  readonly home: string;
  readonly inbox: string | undefined;
  readonly onError: (error: unknown) => void;
}

/** Each of these URLs holds its own token, and no project is named "signal". */
export function isSignalPath(pathname: string): boolean {
  return pathname.startsWith('/v1/signal/');
}

export function isReading({ method }: Request): boolean {
  return method === 'GET' || method === 'HEAD';
}

export function embeddedApi({ engine, table, disk, home, inbox, onError }: Parts): Handler {
  const isSignal = (request: Request): boolean => isSignalPath(new URL(request.url).pathname);
  const noRoom = (request: Request, ...more: string[]): Response => {
    const message = [diskFullMessage(isSignal(request) ? 'the home' : home), ...more].join('. ');
    return errorResponse(new ApiError(507, 'HTTPInsufficientStorage', message));
  };
  const fault = (error: unknown, request: Request, isAccepted = false): Response => {
    onError(error);
    if (isDiskFull(error))
      return isAccepted && !isReading(request) ? noRoom(request, UNSTORED) : noRoom(request);
    const plain = serversFault(error);
    return errorResponse(
      isSignal(request) ? plain : new ApiError(plain.status, plain.type, messageOf(error)),
    );
  };
  const rethrow = (error: unknown): never => {
    throw error instanceof Error ? error : new Error(messageOf(error));
  };
  const api = hostedApi(engine, { inbox }, { onError: rethrow }).onError((error, { req }) =>
    fault(error, req.raw),
  );
  const durable = withDurableReplies(api.fetch, table, fault);
  return async (request) => {
    if (await disk.isStalled()) return noRoom(request);
    try {
      if (!isReading(request)) table.makeSpareRoom();
    } catch (error) {
      return fault(error, request);
    }
    return durable(request);
  };
}
