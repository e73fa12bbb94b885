// Why something failed, as data. Each API words it at its own edge.
import type { Action } from '../definition/node-data.ts';
import { isTemplateError, summarize, type Position } from '../values/diagnostics.ts';
import { clipped } from '../values/text.ts';
import { messageOf } from '../values/thrown.ts';

export type FailureCode =
  /** A resource's plugin, or its cloud, reported it. */
  | 'action-failed'
  /** A mistake in a template, at the place that `at` names. */
  | 'template'
  /** The engine would not do it, and touched nothing. */
  | 'refused'
  /** It would have gone beyond the plan that was approved. */
  | 'not-approved'
  | 'drifted'
  /** A user marked it so. */
  | 'unhealthy'
  /** It was under way when `cause` stopped the operation. */
  | 'aborted'
  | 'superseded'
  | 'cancelled'
  | 'timed-out'
  /** It was stored in format 1, which had only the words. */
  | 'unknown';

export interface Failure {
  readonly code: FailureCode;
  /** With secrets masked. */
  readonly message: string;
  /** The resource, after those that lead to its stack. Empty if the stack itself is at fault. */
  readonly path: readonly string[];
  readonly at?: Position;
  readonly cause?: Failure;
}

/** Of an operation. */
export interface StackFailure extends Failure {
  readonly action: Action;
}

/** An error that says what kind of failure it is. */
export class CodedError extends Error {
  constructor(
    readonly code: FailureCode,
    message: string,
  ) {
    super(message);
  }
}

const LONGEST_MESSAGE = 2000;

export function shortened(message: string): string {
  return clipped(message, LONGEST_MESSAGE, '...');
}

export function stackFailure(code: FailureCode, message: string): Failure {
  return { code, message: shortened(message), path: [] };
}

/** For an error that no plugin's action threw. `clean` makes its text fit to be shown. */
export function failureFrom(error: unknown, clean: (text: string) => string = shortened): Failure {
  const [first, ...rest] = isTemplateError(error) ? error.diagnostics : [];
  if (!first)
    return {
      code: error instanceof CodedError ? error.code : 'refused',
      message: clean(messageOf(error)),
      path: [],
    };
  const message = clean([{ ...first, at: undefined }, ...rest].map(summarize).join('\n'));
  return { code: 'template', message, path: [], at: first.at };
}
