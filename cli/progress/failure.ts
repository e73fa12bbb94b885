// The last words on an operation that failed: the root cause, and then what followed from it.
import { someOf, statusText } from '../common/format.ts';
import type { StackReply } from '../common/replies.ts';
import { styled, type Line } from '../common/terminal.ts';
import { innermost, type Tracked, type Tracker } from './tracker.ts';

const OTHERS_SHOWN = 5;
/** `Resource CREATE failed: resources.app.resources.db (app.yaml:12:3): the cause`. */
const RESOURCE_FAILURE = /Resource ([A-Z]+) failed: resources\.(.+?)(?: \((.+?:\d+:\d+)\))?: (.*)/s;

interface Cause {
  readonly path?: string;
  readonly lines: Line[];
}

function causeIn(label: string, reason: string): Cause {
  const [, action = '', dotted, at, message = ''] = RESOURCE_FAILURE.exec(reason) ?? [];
  const heading = styled('red', label);
  if (dotted === undefined) return { lines: [[heading, ` ${reason}`]] };
  const path = dotted.replaceAll('.resources.', '/');
  const [first, ...rest] = message.split('\n');
  return {
    path,
    lines: [
      [heading, ' ', styled('bold', path), ` failed in ${action}: ${first}`],
      ...[...rest, ...(at ? [`at ${at}`] : [])].map((line) => `  ${line}`),
    ],
  };
}

function aftermath(failed: readonly Tracked[]): Line[] {
  const isCutShort = ({ reason }: Tracked): boolean => /^[A-Z]+ aborted\b/.test(reason);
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

  /** `history` is the command that tells the whole story. */
  constructor(state: StackReply, tracker: Tracker, history: string) {
    const { stack_name, stack_status, stack_status_reason: reason } = state;
    super(`${stack_name} is ${stack_status}: ${reason}`);
    const root = tracker.firstFailure ?? reason;
    const causes = [causeIn('error:', root)];
    if (stack_status === 'ROLLBACK_FAILED' && root !== reason)
      causes.push(causeIn('Then, rolling back:', reason));
    const isTold = ({ path }: Tracked): boolean =>
      causes.some((cause) => `${cause.path}/`.startsWith(`${path.join('/')}/`));
    this.lines = [
      ...causes.flatMap(({ lines }) => lines),
      ...aftermath(innermost(tracker.failed).filter((resource) => !isTold(resource))),
      `${stack_name} is ${statusText(state)}. For every event: ${history}`,
    ];
  }
}
