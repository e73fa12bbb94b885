import { errorResponse } from '../../lambdas/http/errors.ts';
import type { Table } from '../../shared/store/ports.ts';
import { guardPort } from '../../shared/store/unavailable.ts';
import type { Handler } from './loopback-server.ts';

/** Holds each reply until the table has stored what it says, so that no crash takes back what a client saw. */
export function withDurableReplies(
  api: Handler,
  table: Table,
  onUnstored: (error: unknown, request: Request, wasAccepted: boolean) => Response = (error) =>
    errorResponse(error),
): Handler {
  const guarded = guardPort(table);
  return async (request) => {
    const reply = await api(request);
    try {
      await guarded.flush?.();
      return reply;
    } catch (error) {
      return onUnstored(error, request, reply.ok);
    }
  };
}
