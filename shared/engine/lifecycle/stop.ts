// Stopping is a flag on the operation, which its steps notice and pass down.
import type { Operation, StackRecord, Stop } from '../../state/records.ts';
import type { Host } from '../runtime/host.ts';
import { shortened } from '../live/contexts.ts';
import { wakeOperation } from '../runtime/wake.ts';

/** How long the siblings of a failed resource may go on. */
const GRACE_SECONDS = 20;

export type StopRequest = Pick<Stop, 'reason' | 'failed' | 'letsFinish'> & Pick<Operation, 'rollsBack'>;

function withStop(host: Host, operation: Operation, request: StopRequest): Operation {
  const { stop, action, deadline = Infinity } = operation;
  const { failed, letsFinish, rollsBack = operation.rollsBack } = request;
  // The first cause stands, but a cancel or a timeout cuts its grace short.
  if (
    stop &&
    (failed || letsFinish || (stop.interruptAt <= host.clock.now() && rollsBack === operation.rollsBack))
  )
    return operation;
  const moment = host.store.ids.moment();
  // A check is meant to reach every resource.
  const grace = action === 'CHECK' ? Infinity : GRACE_SECONDS * 1000;
  const interruptAt = letsFinish ? deadline : failed ? Math.min(moment.at + grace, deadline) : moment.at;
  return {
    ...operation,
    rollsBack,
    stop: { failed, reason: shortened(request.reason), ...stop, ...moment, letsFinish, interruptAt },
  };
}

/** Stops the running operation if `isMeant` says it is the right one. `isMeant` may throw to refuse. */
export async function requestStop(
  host: Host,
  stackId: string,
  request: StopRequest,
  isMeant: (stack: StackRecord) => boolean,
): Promise<void> {
  await host.store.changeStack(stackId, (stack) => {
    if (!stack || !isMeant(stack) || stack.operation.ended) return stack;
    const operation = withStop(host, stack.operation, request);
    if (operation === stack.operation) return stack;
    const { stop, action } = operation;
    const shown =
      stop?.letsFinish === 'cancel' &&
      action !== 'REFRESH' &&
      ({ status: 'FAILED', reason: stop.reason } as const);
    return { ...stack, ...shown, operation };
  });
  await wakeOperation(host, stackId);
}

/** After a failure, resources that wait for nothing still start, so that the outcome does not hang on timing. */
export function mayStart({ stop }: Operation, waitsFor: readonly number[]): boolean {
  return !stop || (stop.failed && waitsFor.length === 0 && stop.interruptAt > stop.at);
}

export function stopChild(
  host: Host,
  childId: string,
  orderNumber: number,
  reason: string,
  letsFinish?: Stop['letsFinish'],
): Promise<void> {
  return requestStop(
    host,
    childId,
    { failed: false, reason, letsFinish },
    (child) => child.parent?.orderNumber === orderNumber,
  );
}
