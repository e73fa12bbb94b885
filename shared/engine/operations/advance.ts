// The operation machine's handler. It keeps nothing between calls: each looks at the store and does what is
// due, so any call may be repeated.
import { failureOutline } from '../../protocol/reasons.ts';
import type { Invocation, OperationRef, Verdict } from '../../protocol/workflows.ts';
import { failureFrom } from '../../state/failure.ts';
import type { Operation } from '../../state/operation.ts';
import type { StackRecord } from '../../state/stack.ts';
import { storeSchedule } from '../../store/schedules.ts';
import { Unavailable } from '../../store/unavailable.ts';
import { converges } from '../lifecycle/begin.ts';
import { operationEvents } from '../lifecycle/stack-events.ts';
import { requestStop } from '../lifecycle/stop.ts';
import { changed, transition } from '../lifecycle/transition.ts';
import { StoredStack } from '../live/live-stack.ts';
import { settleMoves } from '../moves/carry-out.ts';
import { MOST_ROUNDS, startOperation } from '../runtime/executions.ts';
import type { Host } from '../runtime/host.ts';
import { stopChildren, takeOver } from './barrier.ts';
import { conclude, endInFailure, fail, rollBack } from './ending.ts';
import { schedulePhase } from './scheduling.ts';
import { launchPhase, watch } from './watch.ts';

const BARRIER_SECONDS = 5;

function isInCharge({ number, attempt }: Operation, ref: OperationRef): boolean {
  return number === ref.operation && attempt === ref.attempt;
}

export async function advance(host: Host, { ref, round, token }: Invocation<OperationRef>): Promise<Verdict> {
  if (token !== undefined) return park(host, ref, token);
  for (;;) {
    const stack = await host.store.changeStack(ref.stackId, (stack) => {
      if (!stack || !isInCharge(stack.operation, ref) || !(stack.operation.woken || stack.operation.token))
        return stack;
      return {
        ...stack,
        operation: { ...stack.operation, woken: undefined, token: undefined, lease: host.lease() },
      };
    });
    if (stack?.operation.number !== ref.operation) {
      await host.store.unmark(ref.stackId, ref.operation);
      const cause = stack?.operation.number === ref.operation + 1 ? stack.operation.cause : undefined;
      if (cause !== undefined)
        return { next: 'failed', result: `Rolling back, after: ${failureOutline(cause)}` };
      return { next: 'done', result: 'Superseded by a later operation' };
    }
    const verdict = isInCharge(stack.operation, ref) ? await look(host, stack, round) : HANDED_OVER;
    if (verdict) return verdict;
  }
}

const HANDED_OVER: Verdict = { next: 'done', result: 'Carried on by another execution' };

async function park(host: Host, ref: OperationRef, token: string): Promise<Verdict> {
  const stack = await host.store.changeStack(ref.stackId, (stack) => {
    if (!stack || !isInCharge(stack.operation, ref) || stack.operation.woken || stack.operation.ended)
      return stack;
    return { ...stack, operation: { ...stack.operation, token } };
  });
  if (stack?.operation.token !== token) await host.workflows.wake(token);
  return { next: 'done', result: 'Parked' };
}

/** Gives `undefined` when the operation has changed, and must be looked at again. */
async function look(host: Host, stack: StackRecord, round: number): Promise<Verdict | undefined> {
  const { ended, action, schedule, number } = stack.operation;
  if (ended) {
    await conclude(host, stack);
    return ended.failure === undefined
      ? { next: 'done', result: `${action}_COMPLETE` }
      : { next: 'failed', result: failureOutline(ended.failure) };
  }
  if (round >= MOST_ROUNDS) {
    const successor = { attempt: host.store.ids.hex(6), lease: host.lease() };
    if (await transition(host, stack, { control: successor }))
      await startOperation(host, { ...stack, operation: { ...stack.operation, ...successor } });
    return undefined;
  }
  try {
    const live = await StoredStack.open(host, stack);
    return await (schedule ? watch(live, round) : prepare(live));
  } catch (error) {
    if (error instanceof Unavailable) throw error;
    // Trying again would meet the same error, and leave the stack in progress for ever.
    const failure = failureFrom(error);
    if (!stack.operation.stop)
      await requestStop(host, stack.id, { failure }, (latest) => latest.operation.number === number);
    else await endInFailure(host, stack, failure);
    return undefined;
  }
}

async function prepare(live: StoredStack): Promise<Verdict | undefined> {
  const { host, stack, data } = live;
  const { stop, rollsBack, fallback } = stack.operation;
  // Readers see its first event in the stack's record, but a sink must be told.
  if (host.options.events) await data.addEvents(operationEvents(host, stack));
  const claims = await takeOver(live);
  if (claims === 'clear' && converges(stack.operation.action)) await stopChildren(live);
  const barrier = claims === 'clear' ? await settleMoves(live) : claims;
  if (barrier === 'blocked') {
    const isCurrent = await transition(host, stack, { control: { lease: host.lease(BARRIER_SECONDS) } });
    return isCurrent ? { next: 'park', seconds: BARRIER_SECONDS } : undefined;
  }
  if (barrier === 'changed') return undefined;
  if (!stop) return beginPhase(live);
  await (rollsBack && fallback !== undefined ? rollBack(live, stop) : fail(live, stop));
  return undefined;
}

async function beginPhase(live: StoredStack): Promise<Verdict | undefined> {
  const { host, stack, data } = live;
  const nodes = await schedulePhase(live);
  const changes = {
    progress: { schedule: await storeSchedule(data.blobs, nodes) },
    control: { lease: host.lease() },
  };
  const isCurrent = await transition(host, stack, changes);
  const isInTime = host.clock.now() < (stack.operation.deadline ?? Infinity);
  if (!isCurrent || !isInTime || nodes.length === 0) return undefined;
  return launchPhase({ host, data, stack: changed(stack, changes) }, nodes);
}
