// Stopping is a flag on the operation, which its steps notice and pass down.
import type { Failure } from '../../state/failure.ts';
import { isResourceFailure, type Control, type Operation, type Stop } from '../../state/operation.ts';
import type { StackRecord } from '../../state/stack.ts';
import type { Host } from '../runtime/host.ts';
import { wakeOperation } from '../runtime/wake.ts';
import { failedWith } from './stack-events.ts';
import { changed } from './transition.ts';

/** How long the siblings of a failed resource may go on. */
const GRACE_SECONDS = 20;

export type StopRequest = Pick<Stop, 'failure' | 'letsFinish'> & Pick<Control, 'rollsBack'>;

function withStop(host: Host, operation: Operation, request: StopRequest): Operation {
  const { stop, action, deadline = Infinity } = operation;
  const { failure, letsFinish, rollsBack = operation.rollsBack } = request;
  const failed = isResourceFailure(request);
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
    stop: { failure, ...stop, ...moment, letsFinish, interruptAt },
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
    const isShown = stop?.letsFinish === 'cancel' && action !== 'REFRESH';
    return changed(
      { ...stack, operation },
      { status: isShown ? failedWith(stack, stop.failure) : undefined },
    );
  });
  await wakeOperation(host, stackId);
}

/** After a failure, resources that wait for nothing still start, so that the outcome does not hang on timing. */
export function mayStart({ stop }: Operation, waitsFor: readonly number[]): boolean {
  return !stop || (isResourceFailure(stop) && waitsFor.length === 0 && stop.interruptAt > stop.at);
}

export function stopChild(
  host: Host,
  childId: string,
  orderNumber: number,
  failure: Failure,
  letsFinish?: Stop['letsFinish'],
): Promise<void> {
  return requestStop(
    host,
    childId,
    { failure, letsFinish },
    (child) => child.parent?.orderNumber === orderNumber,
  );
}
