// Brings decoded records of format 1 up to date. They are stored anew when they next change.
import type { Inputs } from '../definition/inputs.ts';
import type { Action } from '../definition/node-data.ts';
import type { BlobRef, CloudPlace, Moment } from '../state/common.ts';
import type { Failure, StackFailure } from '../state/failure.ts';
import type { Operation, Stop } from '../state/operation.ts';
import {
  withStanding,
  type Claim,
  type Instance,
  type Nesting,
  type Pending,
  type Requirement,
  type ResourceRecord,
  type Stage,
} from '../state/resource.ts';
import type { StackRecord } from '../state/stack.ts';
import { marksFrom } from '../values/marks.ts';

/** Only the members that differ are typed. */
type Old<Record, Members> = Omit<Record, keyof Members> & Members;

type OldPlace = Omit<CloudPlace, 'cloud'>;

type OldStack = Old<
  StackRecord,
  {
    reason: string;
    home?: OldPlace;
    parent?: { stackId: string; resource: string; turn: number };
    operation: Old<
      Operation,
      {
        plan?: BlobRef[];
        cause?: string;
        stop?: Omit<Stop, 'failure'> & { reason: string; failed: boolean };
        ended?: Moment & { failure?: string };
      }
    >;
  }
>;

type OldInputs = Inputs & { secretProperties: string[]; secretFacade: boolean };

type OldInstance = Old<
  Instance,
  {
    reason: string;
    holds?: string[];
    place?: OldPlace;
    inputs: OldInputs;
    nested?: Old<Nesting, { turn: number; leftovers?: { requires: Requirement[] } }>;
    pending?: Old<Pending, { inputs?: OldInputs; stage?: Stage & { surroundings?: string } }>;
  }
>;

type OldResource = Old<
  ResourceRecord,
  { current?: OldInstance; retired: OldInstance[]; claims: Old<Claim, { failure?: string }>[] }
>;

const LOCATED = /^resources\.(.*?)(?: \(([^\n]*?):(\d+):(\d+)\))?: (.*)$/s;

/** The inverse of `failureText`, so that the words stay as they were. */
function failureIn(text: string): Failure {
  const [, names, file, line, column, message = text] = LOCATED.exec(text) ?? [];
  const at = file === undefined ? undefined : { file, line: Number(line), column: Number(column) };
  return { code: 'unknown', message, path: names?.split('.resources.') ?? [], at };
}

function stackFailureIn(text: string, action: Action): StackFailure {
  const [, failed = action, rest = text] = /^Resource ([A-Z]+) failed: (resources\..*)$/s.exec(text) ?? [];
  return { ...failureIn(rest), action: failed as Action };
}

export function stackFromFormat1(
  defaultCloud: string,
  { reason, home, parent, operation, ...stack }: OldStack,
): StackRecord {
  const { plan, cause, stop, ended, ...rest } = operation;
  const text =
    stack.status === 'FAILED'
      ? reason
      : /^Stack ROLLBACK (?:started|completed successfully, after): (.*)$/s.exec(reason)?.[1];
  return {
    ...stack,
    failure: text === undefined ? undefined : stackFailureIn(text, stack.action),
    places: home && [{ ...home, cloud: defaultCloud }],
    parent: parent && { stackId: parent.stackId, resource: parent.resource, orderNumber: parent.turn },
    operation: {
      ...rest,
      schedule: plan,
      cause: cause === undefined ? undefined : stackFailureIn(cause, 'UPDATE'),
      stop: stop && {
        id: stop.id,
        at: stop.at,
        letsFinish: stop.letsFinish,
        interruptAt: stop.interruptAt,
        failure: failureIn(stop.reason),
      },
      ended: ended && {
        ...ended,
        failure: ended.failure === undefined ? undefined : failureIn(ended.failure),
      },
    },
  } as StackRecord;
}

function inputsFrom({ secretProperties, secretFacade, ...inputs }: OldInputs): Inputs {
  const facade = secretFacade || undefined;
  const properties = marksFrom(secretProperties.map((name) => [name, true]));
  return {
    ...inputs,
    marks: marksFrom(Object.entries({ properties, metadata: facade, updatePolicy: facade })),
  };
}

function pendingFrom({ inputs, stage, progress, ...pending }: NonNullable<OldInstance['pending']>): Pending {
  const { surroundings: _digest, ...order } = stage ?? { action: 'UPDATE' };
  return {
    ...pending,
    inputs: inputs && inputsFrom(inputs),
    stage: stage && order,
    progress: progress?.replace(/^\{"calor:sequel":/, '{"calor:stabilizing":'),
  };
}

export function resourceFromFormat1(
  defaultCloud: string,
  { current, retired, claims, ...record }: OldResource,
): ResourceRecord {
  const instanceFrom = ({
    reason,
    holds,
    place,
    inputs,
    nested,
    pending,
    status,
    ...instance
  }: OldInstance): Instance =>
    withStanding(
      {
        ...instance,
        formerKeys: holds,
        place: place && { ...place, cloud: defaultCloud },
        inputs: inputsFrom(inputs),
        // With no basis, the next update looks into the nested stack, and records one.
        nested: nested && {
          name: nested.name,
          orderNumber: nested.turn,
          before: nested.before,
          leftovers: nested.leftovers && { requires: nested.leftovers.requires },
        },
        pending: pending && pendingFrom(pending),
      },
      status === 'FAILED'
        ? { status, failure: { code: 'unknown', message: reason, path: [record.name] } }
        : { status, reason },
    );
  return {
    ...record,
    current: current && instanceFrom(current),
    retired: retired.map(instanceFrom),
    claims: claims.map(
      (claim) =>
        ({ ...claim, failure: claim.failure === undefined ? undefined : failureIn(claim.failure) }) as Claim,
    ),
  };
}
