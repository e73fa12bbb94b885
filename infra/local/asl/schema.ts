// The part of the States Language that the interpreter knows. Anything else is refused.
import * as v from 'valibot';
import type { Json, JsonObject } from '../../../shared/values/values.ts';
import { MAX_SECONDS } from './limits.ts';
import { isObject } from './paths.ts';

export const INVOKE = 'arn:aws:states:::lambda:invoke';
export const INVOKE_AND_WAIT = `${INVOKE}.waitForTaskToken`;

const whole = (least: number, most = MAX_SECONDS) =>
  v.pipe(v.number(), v.integer(), v.minValue(least), v.maxValue(most));
const text = v.optional(v.string());
const path = v.optional(v.nullable(v.string()));
const json = v.optional(v.custom<Json>(() => true));
const template = v.optional(v.custom<JsonObject>((value) => isObject(value as Json), 'expected an object'));
const errorNames = v.pipe(v.array(v.string()), v.nonEmpty());

const filtered = { Comment: text, InputPath: path, OutputPath: path };
const leading = { ...filtered, Next: text, End: v.optional(v.literal(true)) };

const retrier = v.strictObject({
  ErrorEquals: errorNames,
  IntervalSeconds: v.optional(whole(1), 1),
  MaxAttempts: v.optional(whole(0), 3),
  BackoffRate: v.optional(v.pipe(v.number(), v.minValue(1)), 2),
  MaxDelaySeconds: v.optional(whole(1, 31_622_400)),
  JitterStrategy: v.optional(v.picklist(['FULL', 'NONE'])),
});

const task = v.strictObject({
  Type: v.literal('Task'),
  ...leading,
  Resource: v.picklist([INVOKE, INVOKE_AND_WAIT]),
  Parameters: v.strictObject({ FunctionName: v.string(), Payload: json, 'Payload.$': text }),
  ResultSelector: template,
  ResultPath: path,
  TimeoutSeconds: v.optional(whole(1)),
  TimeoutSecondsPath: text,
  Retry: v.optional(v.array(retrier), []),
  Catch: v.optional(
    v.array(v.strictObject({ ErrorEquals: errorNames, ResultPath: path, Next: v.string() })),
    [],
  ),
});

const choiceRule = v.strictObject({ Variable: v.string(), StringEquals: v.string(), Next: v.string() });

export const stateSchema = v.variant('Type', [
  task,
  v.strictObject({
    Type: v.literal('Pass'),
    ...leading,
    Parameters: template,
    Result: json,
    ResultPath: path,
  }),
  v.strictObject({ Type: v.literal('Wait'), ...leading, Seconds: v.optional(whole(0)), SecondsPath: text }),
  v.strictObject({
    Type: v.literal('Choice'),
    ...filtered,
    Choices: v.pipe(v.array(choiceRule), v.nonEmpty()),
    Default: text,
  }),
  v.strictObject({ Type: v.literal('Succeed'), ...filtered }),
  v.strictObject({ Type: v.literal('Fail'), Comment: text, Error: text, Cause: text, CausePath: text }),
]);

export const machineSchema = v.strictObject({
  Comment: text,
  StartAt: v.string(),
  TimeoutSeconds: v.optional(whole(1)),
  States: v.record(v.pipe(v.string(), v.minLength(1), v.maxLength(80)), v.unknown()),
});

export type StateSource = v.InferOutput<typeof stateSchema>;
export type TaskSource = v.InferOutput<typeof task>;
export type Retrier = v.InferOutput<typeof retrier>;

export function parse<Schema extends v.GenericSchema>(
  schema: Schema,
  source: unknown,
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, source);
  if (result.success) return result.output;
  const [issue] = result.issues;
  const problem = issue.expected === 'never' ? 'this field is not supported' : issue.message;
  throw new Error(`${v.getDotPath(issue) ?? 'definition'}: ${problem}`);
}
