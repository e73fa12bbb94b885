// The one-line status reasons that stand beside a failure, for clients that show only text.
import { shortened, type Failure, type StackFailure } from '../state/failure.ts';
import type { Standing } from '../state/resource.ts';
import type { StackRecord } from '../state/stack.ts';
import { positionText } from '../values/diagnostics.ts';

/** `resources.app.resources.db (app.yaml:12:3): the message`. */
export function failureText({ code, message, path, at, cause }: Failure): string {
  const place = at && positionText(at);
  const text = `${place && code === 'template' ? `${place}: ` : ''}${message}${code === 'aborted' && cause ? `: ${failureText(cause)}` : ''}`;
  if (path.length === 0) return shortened(text);
  const where = place && code !== 'template' ? ` (${place})` : '';
  return shortened(`${path.map((name) => `resources.${name}`).join('.')}${where}: ${text}`);
}

export function stackFailureText(failure: StackFailure): string {
  return `${failure.path.length > 0 ? `Resource ${failure.action} failed: ` : ''}${failureText(failure)}`;
}

/** A resource's own reason does not name it again. */
export function resourceReason({ reason, failure }: Standing): string {
  return failure ? failureText({ ...failure, path: failure.path.slice(1) }) : reason;
}

export function stackReason(
  { action, status, failure }: Pick<StackRecord, 'action' | 'status' | 'failure'>,
  clearsUp = false,
): string {
  const cause = failure && stackFailureText(failure);
  if (status === 'FAILED' || action === 'INIT') return cause ?? '';
  if (status === 'COMPLETE')
    return `Stack ${action} completed successfully${cause ? `, after: ${cause}` : ''}`;
  const detail = clearsUp ? 'deleting what is no longer wanted' : cause;
  return `Stack ${action} started${detail ? `: ${detail}` : ''}`;
}

/** For traces and executions, which are not encrypted, and so do not get the message. */
export function failureOutline(failure: Failure): string {
  return failureText({ ...failure, code: 'unknown', message: failure.code });
}
