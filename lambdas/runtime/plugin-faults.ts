// A plugin's callbacks, timers and promises outlive its call. What they throw is traced back to that call,
// and never ends the process, which other stacks share.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { PluginRunner } from '../../shared/definition/guarded-plugin.ts';
import { failureWith, isThenable } from '../../shared/definition/plugin-returns.ts';
import { flagOf, messageOf } from '../../shared/values/thrown.ts';

/** How long a call may still take to answer, and so to report what it has made. */
const GRACE_SECONDS = {
  uncaughtException: 5,
  // Most forgotten promises are harmless, so the call keeps nearly all of its time.
  unhandledRejection: 45,
};

type Stray = keyof typeof GRACE_SECONDS;

interface Call {
  readonly who: string;
  /** Present until it has answered. */
  onStray?: (kind: Stray, message: string) => void;
}

const calls = new AsyncLocalStorage<Call>();
let runner: PluginRunner | undefined;

export function isPluginRunning(): boolean {
  return calls.getStore() !== undefined;
}

function untilAnswered(
  call: Call,
  answer: PromiseLike<unknown>,
  warn: (message: string) => void,
): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const timers = new Map<Stray, NodeJS.Timeout>();
    let exception: string | undefined;
    /** False if it had been given up. */
    const end = (): boolean => {
      for (const timer of timers.values()) clearTimeout(timer);
      const wasOpen = call.onStray !== undefined;
      call.onStray = undefined;
      return wasOpen;
    };
    call.onStray = (kind, message) => {
      if (kind === 'uncaughtException') exception ??= message;
      else warn(message);
      if (!timers.has(kind))
        timers.set(
          kind,
          setTimeout(() => end() && reject(new Error(message)), GRACE_SECONDS[kind] * 1000),
        );
    };
    answer.then(
      (result) => {
        const id = flagOf(result, 'physicalId');
        if (!end() && typeof id === 'string') warn(`${call.who} reported ${id} after it had failed`);
        if (exception === undefined) resolve(result);
        else reject(failureWith(exception, result));
      },
      (error: unknown) => {
        if (end() && exception !== undefined) warn(exception);
        reject(error);
      },
    );
  });
}

/** Takes over the process's handling of stray errors and of `process.exit`, once. */
export function containPluginFaults(warn: (message: string) => void): PluginRunner {
  if (runner) return runner;
  for (const kind of Object.keys(GRACE_SECONDS) as Stray[]) {
    // Lambda's own listeners end the process.
    process.removeAllListeners(kind).on(kind, (error: unknown) => {
      const call = calls.getStore();
      const what = kind === 'uncaughtException' ? 'threw from a callback' : 'left a rejection unhandled';
      const message = `${call?.who ?? 'Some code, most likely a plugin,'} ${what}: ${messageOf(error)}`;
      if (call?.onStray) call.onStray(kind, message);
      else warn(message);
    });
  }
  for (const name of ['exit', 'abort'] as const) {
    const real = process[name].bind(process);
    process[name] = (...args: [code?: number | string | null]): never => {
      if (isPluginRunning()) throw new Error(`Its plugin called process.${name}(${args.join()})`);
      return real(...args);
    };
  }
  return (runner = (who, work) => {
    const call: Call = { who };
    const result = calls.run(call, work);
    return isThenable(result) ? untilAnswered(call, result, warn) : result;
  });
}
