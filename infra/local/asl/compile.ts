// Checks a definition and turns its states into functions, once for all executions.
import type { Json, JsonObject } from '../../../shared/values/values.ts';
import { runtimeError, StatesError } from './errors.ts';
import { wholeSeconds } from './limits.ts';
import {
  compileFilter,
  compilePath,
  compileResultPath,
  compileTemplate,
  type Merge,
  type Select,
} from './paths.ts';
import {
  INVOKE_AND_WAIT,
  machineSchema,
  parse,
  stateSchema,
  type Retrier,
  type StateSource,
  type TaskSource,
} from './schema.ts';

/** How a state ends. With no `next`, the execution succeeds. */
export interface Exit {
  readonly output: Json;
  readonly next: string | undefined;
}

export interface TaskState {
  readonly kind: 'task';
  readonly functionName: string;
  readonly waitsForToken: boolean;
  readonly retriers: readonly Retrier[];
  readonly catchers: readonly { errorEquals: readonly string[]; merge: Merge; next: string }[];
  request(input: Json, context: JsonObject): { payload: Json; timeoutSeconds: number | undefined };
  exit(input: Json, result: Json, context: JsonObject): Exit;
}

interface PlainState {
  readonly kind: 'plain';
  /** Gives `seconds` if the exit must wait. */
  run(input: Json, context: JsonObject): Exit & { readonly seconds?: number };
}

export type State = TaskState | PlainState;

export interface StateMachine {
  readonly startAt: string;
  readonly timeoutSeconds: number | undefined;
  readonly states: ReadonlyMap<string, State>;
}

/** A field that is given as a value or, with `Path` after its name, as a path. */
function valueOrPath(field: string, value: Json | undefined, path: string | undefined): Select | undefined {
  if (path === undefined) return value === undefined ? undefined : () => value;
  if (value !== undefined) throw new Error(`${field} and ${field}Path exclude each other`);
  return compilePath(path);
}

function nextOf(source: { Next?: string; End?: true }): string | undefined {
  if ((source.Next === undefined) === (source.End === undefined)) throw new Error('give either Next or End');
  return source.Next;
}

function checkCatchAll(rules: readonly { ErrorEquals: readonly string[] }[]): void {
  rules.forEach(({ ErrorEquals: names }, index) => {
    if (names.includes('States.ALL') && (names.length > 1 || index < rules.length - 1)) {
      throw new Error('States.ALL must stand alone, in the last rule');
    }
  });
}

function compileTask(source: TaskSource, filterInput: Select, filterOutput: Select): TaskState {
  checkCatchAll(source.Retry);
  checkCatchAll(source.Catch);
  const next = nextOf(source);
  const parameters = compileTemplate(source.Parameters);
  const timeout = valueOrPath('TimeoutSeconds', source.TimeoutSeconds, source.TimeoutSecondsPath);
  const selectResult = compileTemplate(source.ResultSelector);
  const merge = compileResultPath(source.ResultPath);
  return {
    kind: 'task',
    functionName: source.Parameters.FunctionName,
    waitsForToken: source.Resource === INVOKE_AND_WAIT,
    retriers: source.Retry,
    catchers: source.Catch.map((rule) => ({
      errorEquals: rule.ErrorEquals,
      merge: compileResultPath(rule.ResultPath),
      next: rule.Next,
    })),
    request(input, context) {
      const data = filterInput(input, context);
      const { Payload: payload = {} } = parameters(data, context) as JsonObject;
      return {
        payload,
        timeoutSeconds: timeout && wholeSeconds('TimeoutSecondsPath', timeout(data, context), 1),
      };
    },
    exit: (input, result, context) => ({
      output: filterOutput(merge(input, selectResult(result, context)), context),
      next,
    }),
  };
}

function plain(run: PlainState['run']): PlainState {
  return { kind: 'plain', run };
}

function compileState(source: StateSource): State {
  if (source.Type === 'Fail') {
    const selectCause = valueOrPath('Cause', source.Cause, source.CausePath);
    return plain((input, context) => {
      const cause = selectCause?.(input, context);
      if (cause !== undefined && typeof cause !== 'string') throw runtimeError('CausePath must select text');
      throw new StatesError(source.Error, cause);
    });
  }
  const filterInput = compileFilter(source.InputPath);
  const filterOutput = compileFilter(source.OutputPath);
  switch (source.Type) {
    case 'Task':
      return compileTask(source, filterInput, filterOutput);
    case 'Pass': {
      const next = nextOf(source);
      const parameters = compileTemplate(source.Parameters);
      const merge = compileResultPath(source.ResultPath);
      return plain((input, context) => {
        const data = parameters(filterInput(input, context), context);
        const result = source.Result === undefined ? data : source.Result;
        return { output: filterOutput(merge(input, result), context), next };
      });
    }
    case 'Wait': {
      const next = nextOf(source);
      const selectSeconds = valueOrPath('Seconds', source.Seconds, source.SecondsPath);
      if (!selectSeconds) throw new Error('give either Seconds or SecondsPath');
      return plain((input, context) => {
        const data = filterInput(input, context);
        const seconds = wholeSeconds('SecondsPath', selectSeconds(data, context), 0);
        return { output: filterOutput(data, context), next, seconds };
      });
    }
    case 'Choice': {
      const rules = source.Choices.map((rule) => ({ ...rule, select: compilePath(rule.Variable) }));
      return plain((input, context) => {
        const data = filterInput(input, context);
        const next =
          rules.find((rule) => rule.select(data, context) === rule.StringEquals)?.Next ?? source.Default;
        if (next === undefined) throw new StatesError('States.NoChoiceMatched', 'No rule matches the input');
        return { output: filterOutput(data, context), next };
      });
    }
    case 'Succeed':
      return plain((input, context) => ({
        output: filterOutput(filterInput(input, context), context),
        next: undefined,
      }));
  }
}

function targetsOf(source: StateSource): (string | undefined)[] {
  if (source.Type === 'Choice') return [...source.Choices.map((rule) => rule.Next), source.Default];
  if (source.Type === 'Task') return [...source.Catch.map((rule) => rule.Next), source.Next];
  return 'Next' in source ? [source.Next] : [];
}

function within<Result>(place: string, work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    throw new Error(`${place}: ${(cause as Error).message}`, { cause });
  }
}

export function compileMachine(machineName: string, definition: JsonObject): StateMachine {
  return within(`State machine ${machineName}`, () => {
    const { StartAt, TimeoutSeconds, States } = parse(machineSchema, definition);
    const checkTarget = (target: string | undefined): void => {
      if (target !== undefined && !Object.hasOwn(States, target))
        throw new Error(`there is no state ${target}`);
    };
    checkTarget(StartAt);
    const states = new Map<string, State>();
    for (const [name, unchecked] of Object.entries(States)) {
      within(`state ${name}`, () => {
        const source = parse(stateSchema, unchecked);
        targetsOf(source).forEach(checkTarget);
        states.set(name, compileState(source));
      });
    }
    return { startAt: StartAt, timeoutSeconds: TimeoutSeconds, states };
  });
}
