// Everything that is stored about a stack. A change here that old data does not fit needs a new format
// version and a migration: see format.ts.
import type { ResourceFacts } from '../definition/extension.ts';
import type { Inputs } from '../definition/inputs.ts';
import type { Answers } from '../definition/lookups.ts';
import type { Action, Datum, Status } from '../definition/node-data.ts';
import type { MemberDefinition } from '../definition/resource-plugin.ts';
import type { Hook } from '../environment/environment.ts';
import type { Diagnostic } from '../values/diagnostics.ts';
import type { ValueMap } from '../values/values.ts';

/** Names stored content by its hash. */
export type BlobRef = string;

/** A plugin's JSON, as text, so that its keys cannot be taken for the store's own. */
export type JsonText = string;

/** Says who is at work, and until when others must believe it. */
export interface Lease {
  readonly until: number;
  /** The embedded host's process. Its leases end with it. */
  readonly process?: string;
}

/** Where a sleeping execution can be reached. */
export interface Parking {
  readonly token?: string;
  /** Something happened after it last looked. */
  readonly woken?: boolean;
}

export interface CloudPlace {
  readonly cloud: string;
  readonly region: string;
  readonly account: string;
}

export interface StackRecord {
  readonly id: string;
  readonly project: string;
  readonly name: string;
  readonly rootId: string;
  readonly depth: number;
  readonly parent?: {
    readonly stackId: string;
    readonly resource: string;
    /** The latest of the parent's orders; an earlier one is refused. */
    readonly orderNumber: number;
  };
  /** How many partitions its resources and events are spread over. */
  readonly shards: number;
  /** The key of the whole tree's data. */
  readonly wrappedKey: string;

  readonly action: Action;
  readonly status: Status;
  readonly reason: string;
  /** The start of the template's description, for listings. */
  readonly description?: string;
  readonly createdAt: number;
  readonly updatedAt?: number;
  readonly deletedAt?: number;
  readonly tags: readonly string[];
  readonly timeoutMinutes?: number;
  readonly disableRollback: boolean;
  /** On a top stack. */
  readonly simulated?: boolean;
  /** On a top stack: no request may delete it, or a stack within it. */
  readonly terminationProtection?: boolean;
  /** On a top stack that was adopted: the IDs of the stacks that its resources have belonged to. */
  readonly formerIds?: readonly string[];
  /** The export that its abandon gave, in case the caller has lost it. */
  readonly abandoned?: BlobRef;
  /** On a top stack: one for each cloud that it has had resources in. It stays there, whatever the host is set to later. */
  readonly places?: readonly CloudPlace[];

  readonly definition: BlobRef;
  /** The last definition that was applied in full. */
  readonly settled?: BlobRef;
  /** On a top stack, until a definition is next applied in full: those since `settled` that have moved resources. */
  readonly unsettled?: { readonly movedBy: readonly BlobRef[] };
  /** Its `Links`, if it has any. */
  readonly links?: BlobRef;
  /** Its create was rolled back: it has a definition, but is meant to have no resources. */
  readonly vacant?: boolean;
  /** On a top stack, the epoch of its last complete update. */
  readonly updatedEpoch?: number;
  /** On a top stack: a signal has changed something that a refresh must follow up. */
  readonly refreshWanted?: boolean;
  /** On a top stack: moves that have been begun, and must be finished before anything is planned. */
  readonly journal?: { readonly id: string; readonly entries: BlobRef };
  /** The latest operation, running or ended. */
  readonly operation: Operation;
}

/** A refresh follows up signals, and leaves the stack's status alone. */
export type OperationAction = Exclude<Action, 'INIT'> | 'REFRESH';

export interface Operation extends Parking {
  readonly number: number;
  readonly action: OperationAction;
  /** The number of the top stack's operation that this one is part of. */
  readonly epoch: number;
  readonly deadline?: number;
  /** What a rollback goes back to: a definition, or `null` for no resources. */
  readonly fallback?: BlobRef | null;
  readonly rollsBack?: boolean;
  /** For a rollback, what went wrong. */
  readonly cause?: string;
  /** For a rollback or a restore, the definition that it goes back from. */
  readonly undoes?: BlobRef;
  /** For a refresh, the last operation that was not one. */
  readonly follows?: number;
  /** What the user has approved destroying. Nothing else may be. */
  readonly approved?: BlobRef;
  /** It is a rollback, or a nested stack's part in one. The operation that it undoes had the epoch before. */
  readonly inRollback?: boolean;
  /** Resources are let go, not deleted. */
  readonly retain?: boolean;
  /** The resources to adopt or restore. */
  readonly seed?: BlobRef;
  readonly snapshot?: string;
  /** The request had no time to check the whole tree. */
  readonly unvalidated?: boolean;

  /** On an embedded host: what it was set up with, and so what another needs to carry this on. */
  readonly needs?: { readonly plugins: readonly string[]; readonly maxDepth: number };

  /** For a nested stack, the name of the execution that gave the order. */
  readonly startedBy?: string;

  /** For a nested stack: what the update replaces or removes stays until the parent's own clean-up. */
  readonly defers?: boolean;
  /** It has ended with such leftovers. */
  readonly hasLeftovers?: boolean;
  /** It only deletes them. */
  readonly clearsUp?: boolean;
  /** For a group's batch or signal: the `Scope` that it keeps to. */
  readonly scope?: BlobRef;

  /** The execution in charge. */
  readonly attempt: string;
  readonly lease: Lease;
  readonly phase: 'apply' | 'cleanup';
  /** The parts of the phase's schedule, once it is planned. */
  readonly schedule?: readonly BlobRef[];
  /** What the execution in charge saw when progress was last made; absent until it has started the nodes. */
  readonly watched?: { readonly at: number; readonly finished: number };
  /** Until then, the first node that it has yet to look at. */
  readonly cursor?: number;
  readonly stop?: Stop;
  /** Its first and last events, which are written out after the record that holds them. */
  readonly started: Moment;
  readonly ended?: Moment & { readonly failure?: string };
}

export interface Moment {
  readonly id: string;
  readonly at: number;
}

export interface Stop extends Moment {
  readonly reason: string;
  /** A resource failed, as against a cancel or a timeout. */
  readonly failed: boolean;
  /** Running actions are not even cancelled. After a cancel with no rollback, the stack shows FAILED at once. */
  readonly letsFinish?: 'cancel' | 'takeover';
  /** Actions that cannot be cancelled may run on until then. */
  readonly interruptAt: number;
}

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

export interface Instance extends Deployed {
  readonly key: string;
  readonly reason: string;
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
  /** It was made in a simulated stack, where no action may touch anything outside. */
  readonly simulated?: boolean;
  /** The parts that an update added, which its rollback may therefore destroy. */
  readonly added?: { readonly epoch: number; readonly parts: readonly string[] };
  /** All its attributes are. */
  readonly secret?: boolean;
  /** Its plugin found that it no longer exists. */
  readonly gone?: boolean;
  readonly signalToken?: string;
  /** A signal has reached it, or something nested in it, since it was last brought into line. */
  readonly dirty?: 'self' | 'within';
  readonly nested?: Nesting;
  /** An action that has been recorded and not seen to end. It outlives the operation that began it. */
  readonly pending?: Pending;
}

/** The nested stack of an instance. Its ID is the instance's physical ID. */
export interface Nesting {
  readonly name: string;
  /** Counts the orders given to it. */
  readonly orderNumber: number;
  /** What it was last built from, besides the inputs; absent if it must be visited by every update. */
  readonly basis?: {
    readonly inherited: string;
    readonly files: ReadonlyMap<string, string | null>;
    readonly lookups?: Answers;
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
  readonly action: OperationAction;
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

/** One node's hold on a resource, and how far it has come. */
export interface Claim extends Parking {
  readonly operation: number;
  readonly phase: 'apply' | 'cleanup';
  readonly node: number;
  readonly attempt: string;
  /** Known only to the invocation that may write, which changes it with every write. */
  readonly owner: string;
  readonly lease: Lease;
  readonly state: 'running' | 'waiting' | 'done' | 'failed' | 'skipped';
  readonly passed: readonly string[];
  /** How often a failed create has been started afresh. */
  readonly recreations: number;
  /** Calls in a row that ended in an error worth retrying. */
  readonly retries: number;
  /** The hook that it waits at. */
  readonly hook?: Hook;
  readonly deadline?: number;
  /** The ID of the operation's stop that it went to sleep knowing of. */
  readonly stopSeen?: string;
  readonly failure?: string;
}

export interface StackEvent {
  /** A UUID that sorts by time. */
  readonly id: string;
  readonly at: number;
  /** Absent for an event of the stack itself. */
  readonly resource?: string;
  readonly type: string;
  readonly physicalId?: string;
  /** The physical ID is a nested stack's. */
  readonly isNested?: boolean;
  readonly action: Action | 'SIGNAL';
  readonly status: Status;
  readonly reason: string;
}

/** What is known of one execution. */
export interface Span {
  readonly name: string;
  readonly parent?: string;
  readonly stack: string;
  readonly action: string;
  /** Absent for an operation's execution. */
  readonly resource?: string;
  readonly startedAt: number;
  readonly ended?: { readonly at: number; readonly failed: boolean; readonly result: string };
}

/** An object that has been put in the inbox. */
export interface Upload {
  readonly key: string;
  /** Hexadecimal. It orders the uploads of one key, and no others. */
  readonly sequencer: string;
  readonly at: number;
  readonly version?: string;
}

/** The uploads for one stack name. */
export interface UploadRecord {
  /** By key, the highest that has been dealt with. */
  readonly sequencers: ReadonlyMap<string, string>;
  /** The last one that was dealt with, and what came of it. */
  readonly latest?: { readonly upload: Upload; readonly result: UploadResult };
  /** Whoever is dealing with one now. */
  readonly holder?: { readonly id: string; readonly lease: Lease };
}

export interface UploadResult {
  readonly state: 'refused' | 'running' | 'succeeded' | 'failed';
  readonly message: string;
  readonly stackId?: string;
  readonly stackStatus?: string;
  readonly diagnostics?: readonly Diagnostic[];
  /** For one that is held: what it would destroy, and the code that approves that. */
  readonly destroys?: readonly string[];
  readonly approve?: string;
}

export interface ExportRecord {
  readonly name: string;
  readonly region: string;
  readonly stackId: string;
  readonly rootId: string;
  /** The latest of its stack's operations that has taken it. An earlier one may not change it. */
  readonly operation: number;
  /** Among its stack's content, and so encrypted. Absent while the name is only reserved. */
  readonly value?: BlobRef;
  /** Stacks' IDs. */
  readonly importers: readonly string[];
  /** A delete of its stack has found it unused. */
  readonly closed?: boolean;
}

/** The exports that a stack may own or import. */
export interface Links {
  readonly imports: ReadonlyMap<string, Pick<ExportRecord, 'name' | 'region'>>;
  readonly exports: Links['imports'];
  /** Every value that its exports may have, so that tidying keeps them. */
  readonly values: readonly BlobRef[];
}

export interface SnapshotRecord {
  readonly id: string;
  readonly name?: string;
  readonly createdAt: number;
  /** The definition and the stack's export, once the snapshot is complete. */
  readonly definition?: BlobRef;
  readonly data?: BlobRef;
}

/** What an adopt or a restore knows of a stack's resources, by name. */
export type Seed = ReadonlyMap<string, SeedEntry>;

export interface SeedEntry {
  /** As written in the template. */
  readonly type?: string;
  readonly physicalId?: string;
  readonly state?: JsonText;
  readonly snapshot?: JsonText;
  /** From a stack whose last operation fell short: the properties that it has, whatever the template says. */
  readonly properties?: ValueMap;
  readonly implementation?: string;
  /** From such a stack too: it was never made, or never made in full. */
  readonly unfinished?: 'absent' | 'partial';
  /** For a member of a group. */
  readonly definition?: MemberDefinition;
  readonly nested?: Seed;
  /** For a nested stack that keeps the name that it had elsewhere. */
  readonly stackName?: string;
}

/** A resource that came first, and the instance of it that existed then. */
export interface Requirement {
  readonly name: string;
  readonly instance?: string;
}

/** An instance as it stands. */
export interface Deployed extends ResourceFacts {
  /** As written in the template. */
  readonly type: string;
  readonly action: Action;
  readonly status: Status;
  readonly physicalId?: string;
  /** Absent until its create has completed. */
  readonly referenceId?: Datum;
  /** It failed before anything real was touched, so the failure is no reason to replace it. */
  readonly intact?: boolean;
  /** Only a replacement can mend it, as a user or its plugin has said. */
  readonly unhealthy?: boolean;
  /** The change that its plugin could not make in place, with null for a property that it unsets. */
  readonly notUpdatable?: ValueMap;
}
