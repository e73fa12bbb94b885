// What the commands that start an operation have in common.
import type { StackApi } from '../common/api.ts';
import { outputErrors, outputValues, section, statusText } from '../common/format.ts';
import type { WaitOptions } from '../common/options.ts';
import { EventFeed, latestMarker } from './feed.ts';
import { followToEnd } from './follow.ts';
import type { OutputReply, StackReply } from '../common/replies.ts';
import type { Session } from '../common/session.ts';
import { ask, canAsk, note } from '../common/terminal.ts';

function summaryOf({ id, stack_name, stack_status, stack_status_reason, simulated }: StackReply): object {
  return { id, stack_name, stack_status, stack_status_reason, simulated };
}

export function reportState(session: Session, state: StackReply): void {
  session.report(summaryOf(state), [`${state.stack_name}: ${statusText(state)}`]);
}

export function reportWithOutputs(session: Session, state: StackReply & { outputs: OutputReply[] }): void {
  const outputs = outputValues(state.outputs);
  note(outputErrors(state.outputs).map((error) => `warning: ${error}`));
  session.report({ ...summaryOf(state), outputs }, [
    `${state.stack_name}: ${statusText(state)}`,
    ...section('Outputs', outputs),
  ]);
}

export async function leaveRunning(session: Session, stack: StackApi): Promise<void> {
  session.leavesAtOnce = true;
  reportState(session, await stack.state());
}

interface OperateOptions extends WaitOptions {
  readonly wanted: RegExp;
  readonly start: () => Promise<unknown>;
  /** For `latestMarker`. */
  readonly depth?: number;
}

/** Starts an operation and, unless told not to wait, sees that it ends in a `wanted` status. */
export async function operate(
  session: Session,
  stack: StackApi,
  { wait, wanted, start, depth }: OperateOptions,
): Promise<void> {
  const feed = new EventFeed(stack, { after: await latestMarker(stack, depth) });
  await start();
  if (!wait) return leaveRunning(session, stack);
  reportState(session, await followToEnd(session, feed, { wanted }));
}

/** For what cannot be undone. With no terminal, only --yes agrees. */
export async function confirm(session: Session, deed: string, { yes }: { yes?: boolean }): Promise<void> {
  if (yes) return;
  if (!canAsk()) throw new Error(`There is no terminal to ask on. Pass --yes to ${deed}`);
  if (!(await ask(`Really ${deed}?`, session.signal)))
    throw new Error('Not confirmed, so nothing was changed');
}
