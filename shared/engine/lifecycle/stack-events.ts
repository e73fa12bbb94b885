import type { Status } from '../../definition/node-data.ts';
import type { Moment, Operation, StackEvent, StackRecord, Stop } from '../../state/records.ts';
import { Host } from '../runtime/host.ts';

function stackEvent(
  { setup }: Host,
  stack: StackRecord,
  { id, at }: Moment,
  status: Status,
  reason: string,
): StackEvent {
  return {
    id,
    at,
    type: setup.plugins.naming.stackType,
    physicalId: stack.id,
    action: stack.action,
    status,
    reason,
  };
}

export function startReason({
  action,
  cause,
  clearsUp,
}: Pick<Operation, 'action' | 'cause' | 'clearsUp'>): string {
  const detail = clearsUp ? 'deleting what is no longer wanted' : cause;
  return `Stack ${action} started${detail ? `: ${detail}` : ''}`;
}

/** The events that a stack's record implies. They may not have been written out yet. */
export function operationEvents(host: Host, stack: StackRecord): StackEvent[] {
  const { action, started, ended } = stack.operation;
  if (action === 'REFRESH') return [];
  const first = stackEvent(host, stack, started, 'IN_PROGRESS', startReason(stack.operation));
  return ended ? [first, stackEvent(host, stack, ended, stack.status, stack.reason)] : [first];
}

export function failureReason(
  { action }: StackRecord,
  { failed, reason }: Pick<Stop, 'failed' | 'reason'>,
): string {
  return failed ? `Resource ${action} failed: ${reason}` : reason;
}

/** A stack that rolls back never shows FAILED, but clients that follow events wait for one. */
export function stopEvent(host: Host, stack: StackRecord, stop: Stop): StackEvent {
  return stackEvent(host, stack, stop, 'FAILED', failureReason(stack, stop));
}
