// The last words on an operation that failed: the root cause, and then what followed from it.
import { positionText } from '../../shared/values/diagnostics.ts';
import { someOf } from '../../shared/values/text.ts';
import { statusText } from '../common/format.ts';
import type { FailureReply, StackReply } from '../common/replies.ts';
import { styled, type Line } from '../common/terminal.ts';
import { innermost, type Tracked, type Tracker, type Why } from './tracker.ts';

const OTHERS_SHOWN = 5;

interface Cause {
  readonly path?: readonly string[];
  readonly lines: Line[];
}

function causeIn(label: string, { reason, failure }: Why): Cause {
  const heading = styled('red', label);
  if (!failure || failure.code === 'unknown' || failure.path.length === 0)
    return { path: failure?.path, lines: [[heading, ` ${reason}`]] };
  const { path, action, at, message } = failure;
  const [first, ...rest] = message.split('\n');
  return {
    path,
    lines: [
      [heading, ' ', styled('bold', path.join('/')), ` failed in ${action}: ${first}`],
      ...[...rest, ...(at ? [`at ${positionText(at)}`] : [])].map((line) => `  ${line}`),
    ],
  };
}

function aftermath(failed: readonly Tracked[]): Line[] {
  const isCutShort = ({ failure }: Tracked): boolean => failure?.code === 'aborted';
  const others = failed.filter((resource) => !isCutShort(resource));
  const cutShort = failed.filter(isCutShort).map(({ path }) => path.join('/'));
  return [
    ...others.slice(0, OTHERS_SHOWN).map(({ path, reason }) => `Also failed: ${path.join('/')}: ${reason}`),
    ...(others.length > OTHERS_SHOWN ? [`Also failed: ${others.length - OTHERS_SHOWN} more`] : []),
    ...(cutShort.length > 0 ? [`Cut short: ${someOf(cutShort)}`] : []),
  ];
}

export class Failure extends Error {
  readonly lines: readonly Line[];
  readonly failure: FailureReply | undefined;

  /** `history` is the command that tells the whole story. */
  constructor(state: StackReply, tracker: Tracker, history: string) {
    const { stack_name, stack_status, stack_status_reason: reason, failure } = state;
    super(`${stack_name} is ${stack_status}: ${reason}`);
    this.failure = failure;
    const last = { reason, failure };
    const root = tracker.firstFailure ?? last;
    const causes = [causeIn('error:', root)];
    if (stack_status === 'ROLLBACK_FAILED' && root.reason !== reason)
      causes.push(causeIn('Then, rolling back:', last));
    const isTold = ({ path }: Tracked): boolean =>
      causes.some((cause) => path.every((name, index) => cause.path?.[index] === name));
    this.lines = [
      ...causes.flatMap(({ lines }) => lines),
      ...aftermath(innermost(tracker.failed).filter((resource) => !isTold(resource))),
      `${stack_name} is ${statusText(state)}. For every event: ${history}`,
    ];
  }
}
