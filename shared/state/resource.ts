import type { ResourceFacts } from '../definition/extension.ts';
import type { Inputs } from '../definition/inputs.ts';
import type { Answers } from '../definition/lookups.ts';
import type { Action, Datum } from '../definition/node-data.ts';
import type { Hook } from '../environment/environment.ts';
import { eitherMarks, marksAt, marksFrom, type Marks } from '../values/marks.ts';
import { EMPTY_MAP, type ValueMap } from '../values/values.ts';
import type { BlobRef, CloudPlace, JsonText, Lease, OneOf, Parking } from './common.ts';
import type { Failure } from './failure.ts';
import type { StackEvent } from './history.ts';
import type { OperationAction } from './operation.ts';

/** Every instance of one resource name in one item, so that a replacement is one write. */
export interface ResourceRecord {
  readonly name: string;
  readonly current?: Instance;
  /** Replaced, and waiting for the clean-up. A rollback can bring one back. */
  readonly retired: readonly Instance[];
  readonly claims: readonly Claim[];
  /** The events of the last write, kept until they are known to be written out. */
  readonly outbox: readonly StackEvent[];
  /** Siblings to wake when it is signalled. */
  readonly watchers: readonly string[];
}

/** How a resource's last action ended, or how it is going. */
export type Standing = OneOf<
  | {
      readonly status: 'FAILED';
      readonly failure: Failure;
      /** It failed before anything real was touched, so the failure is no reason to replace it. */
      readonly intact?: boolean;
    }
  | { readonly status: 'IN_PROGRESS' | 'COMPLETE'; readonly reason: string }
>;

export type Instance = InstanceBase & Standing;

/** What holds in any status. Even what a failure has shown outlasts it: the action that mends it needs to know. */
export interface InstanceBase extends ResourceFacts {
  readonly key: string;
  /** As written in the template. */
  readonly type: string;
  readonly action: Action;
  readonly physicalId?: string;
  /** Absent until its create has completed. */
  readonly referenceId?: Datum;
  readonly createdAt: number;
  readonly updatedAt: number;
  /** The operation that made it, and that operation's epoch. */
  readonly createdIn: number;
  readonly createdEpoch: number;
  /** The epoch in which its status last changed. */
  readonly epoch: number;
  readonly requires: readonly Requirement[];
  /** After a move, the keys by which others still require it, or what it has taken in. */
  readonly formerKeys?: readonly string[];
  readonly attributes: ReadonlyMap<string, Datum>;
  readonly state?: JsonText;
  /** What its last snapshot saved. */
  readonly snapshot?: JsonText;
  /** For a cloud resource, where it was made. */
  readonly place?: CloudPlace;
  /** It was there before the stack took it in. */
  readonly imported?: boolean;
  /** For a cloud resource, when the last action that changed it ended. */
  readonly writtenAt?: number;
  /** It was made in a simulated stack, where no action may touch anything outside. */
  readonly simulated?: boolean;
  /** The parts that an update added, which its rollback may therefore destroy. */
  readonly added?: { readonly epoch: number; readonly parts: readonly string[] };
  /** Of the update that left `attempted`. */
  readonly attemptedSecrecy?: Pick<Inputs, 'marks' | 'sources'>;
  /** All its attributes are. */
  readonly secret?: boolean;
  /** The secrets that its physical ID was made of, which its inputs may no longer hold. */
  readonly idSecrets?: readonly string[];
  /** Only a replacement can mend it, as a user or its plugin has said. */
  readonly unhealthy?: boolean;
  /** The change that its plugin could not make in place, with null for a property that it unsets. */
  readonly notUpdatable?: ValueMap;
  /** Its plugin found that it no longer exists. */
  readonly gone?: boolean;
  readonly signalToken?: string;
  /** A signal has reached it, or something nested in it, since it was last brought into line. */
  readonly dirty?: 'self' | 'within';
  readonly nested?: Nesting;
  /** An action that has been recorded and not seen to end. It outlives the operation that began it. */
  readonly pending?: Pending;
}

/** One failure that follows another leaves it as intact as it was. */
export function withStanding(
  instance: InstanceBase & Pick<Standing, 'intact'>,
  standing: Standing,
): Instance {
  return standing.status === 'FAILED'
    ? { ...instance, reason: undefined, ...standing }
    : { ...instance, failure: undefined, intact: undefined, ...standing };
}

/** A failed update's values may be in the cloud, and are what the next one starts from. */
export function attemptedInputs({
  inputs,
  attempted,
  attemptedSecrecy,
}: Pick<Instance, 'inputs' | 'attempted' | 'attemptedSecrecy'>): Inputs | undefined {
  return attempted && attemptedSecrecy && { ...inputs, properties: attempted, ...attemptedSecrecy };
}

/** The marks of its properties as they may really be: what a failed update made secret is so whole. */
export function marksInDoubt(instance: Instance): Marks | undefined {
  const { properties = EMPTY_MAP, marks } = attemptedInputs(instance) ?? {};
  const tried = marksFrom(
    [...properties.keys()].map((name) => [name, marksAt(marks, 'properties', name) && true]),
  );
  return eitherMarks(marksAt(instance.inputs.marks, 'properties'), tried);
}

/** A resource that came first, and the instance of it that existed then. */
export interface Requirement {
  readonly name: string;
  readonly instance?: string;
}

/** The nested stack of an instance. Its ID is the instance's physical ID. */
export interface Nesting {
  readonly name: string;
  /** Counts the orders given to it. */
  readonly orderNumber: number;
  /** The epoch of the last one. */
  readonly orderedIn?: number;
  /** What it was last built from, besides the inputs; absent if it must be visited by every update. */
  readonly basis?: {
    readonly inherited: string;
    readonly files: ReadonlyMap<string, string | null>;
    readonly lookups?: Answers;
    /** How many resources it then had, at every level. */
    readonly size?: number;
  };
  /** For a rollback: a group's members' names, and its type's state, before the update of that epoch. */
  readonly before?: { readonly epoch: number; readonly members?: BlobRef; readonly state?: JsonText };
  /** An update of it may have left instances for this stack's clean-up to have deleted. */
  readonly leftovers?: {
    /** What they were built on. */
    readonly requires: readonly Requirement[];
    /** For the basis that it has once they are gone. */
    readonly inherited?: string;
  };
}

export type Verb =
  | 'create'
  | 'update'
  | 'delete'
  | 'read'
  | 'suspend'
  | 'resume'
  | 'adopt'
  | 'snapshot'
  | 'restore';

export interface Pending {
  readonly verb: Verb;
  readonly operation: number;
  /** What the claim has passed once this is done. */
  readonly milestone: string;
  /** The idempotency token. */
  readonly token: string;
  readonly startedAt: number;
  readonly progress?: JsonText;
  /** The operation that stored `progress`, if that was a later one. */
  readonly answeredIn?: number;
  /** The signals that its CreationPolicy or UpdatePolicy has had. */
  readonly signals?: JsonText;
  /** What a restore brings back. */
  readonly snapshot?: JsonText;
  /** What an update is heading for. */
  readonly inputs?: Inputs;
  /** What the instance will require once this is done; until then it requires the old and the new. */
  readonly requires?: readonly Requirement[];
  /** It shows no status unless it fails. */
  readonly quiet?: boolean;
  readonly stage?: Stage;
}

/** An order to a nested stack. */
export interface Stage {
  readonly action: Exclude<OperationAction, 'ROLLBACK'>;
  /** The nested stack's part of the plan. */
  readonly plan?: BlobRef;
  readonly definition?: BlobRef;
  readonly seed?: BlobRef;
  readonly description?: string;
  readonly shards?: number;
  readonly timeoutMinutes?: number;
  /** For the basis that it will leave. */
  readonly inherited?: string;
  /** It only has the leftovers of the last update deleted. */
  readonly clearsUp?: boolean;
  readonly scope?: BlobRef;
  /** Another stage follows this one. */
  readonly next?: { readonly pauseSeconds: number; readonly resumeAt?: number };
}

/** By member of a group. One that is `kept` is not touched, and only what the others leave is deleted. */
export type Scope = ReadonlyMap<string, 'kept' | 'open'>;

export type ClaimState = OneOf<
  | { readonly state: 'running' | 'done' | 'skipped' }
  /** `stopSeen` is the ID of the operation's stop that it went to sleep knowing of. */
  | { readonly state: 'waiting'; readonly deadline?: number; readonly stopSeen?: string }
  | { readonly state: 'failed'; readonly failure: Failure }
>;

/** One node's lock on a resource, and how far it has come. */
export type Claim = ClaimBase & ClaimState;

export interface ClaimBase extends Parking {
  readonly operation: number;
  readonly phase: 'apply' | 'cleanup';
  readonly node: number;
  readonly attempt: string;
  /** Known only to the invocation that may write, which changes it with every write. */
  readonly owner: string;
  readonly lease: Lease;
  readonly passed: readonly string[];
  /** How often a failed create has been started afresh. */
  readonly recreations: number;
  /** Calls in a row that ended in an error worth retrying. */
  readonly retries: number;
  /** The round that its token is of. */
  readonly parkedIn?: number;
  /** The hook that it waits at. */
  readonly hook?: Hook;
}

/** The step that last set out to take in or adopt an existing resource, or where that has moved to since. */
export interface Taker {
  readonly stackId: string;
  readonly resource: string;
  /** Absent after a move. */
  readonly operation?: number;
  readonly adopts?: boolean;
  readonly at: number;
}
