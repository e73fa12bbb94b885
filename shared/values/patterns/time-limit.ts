import { createContext, Script, type Context } from 'node:vm';
import { mistake, type TemplateError } from '../diagnostics.ts';
import { LIMITS } from '../limits.ts';
import { quote } from '../text.ts';

let sandbox: { readonly context: Context; readonly script: Script } | undefined;

/** A script's timeout is the only way to interrupt a match in progress on this thread. */
function interruptAfter<T>(milliseconds: number, work: () => T): T {
  sandbox ??= { context: createContext({}), script: new Script('work()') };
  sandbox.context['work'] = work;
  try {
    return sandbox.script.runInContext(sandbox.context, { timeout: Math.ceil(milliseconds) }) as T;
  } finally {
    sandbox.context['work'] = undefined;
  }
}

function tooSlow(source: string): TemplateError {
  const limit = `the limit of ${LIMITS.patternMilliseconds} milliseconds`;
  const hint = 'A repeat inside a repeat, such as (a+)+, is the usual cause';
  return mistake(
    'limit',
    `Matching the pattern ${quote(source)} takes longer than ${limit}`,
    undefined,
    hint,
  );
}

/** The time left for matching. Share one between calls to bound them all together. */
export class TimeLimit {
  private left: number = LIMITS.patternMilliseconds;

  /** Work that is sure to end soon is only timed, which costs far less than standing ready to interrupt it. */
  spend<T>(source: string, endsSoon: boolean, work: () => T): T {
    if (this.left <= 0) throw tooSlow(source);
    const started = performance.now();
    try {
      return endsSoon ? work() : interruptAfter(this.left, work);
    } catch (error) {
      if ((error as { code?: unknown }).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw tooSlow(source);
      if (!(error instanceof RangeError || error instanceof SyntaxError)) throw error;
      throw mistake(
        'limit',
        `Matching the pattern ${quote(source)} is past the limit of the engine's memory`,
      );
    } finally {
      this.left -= performance.now() - started;
    }
  }
}
