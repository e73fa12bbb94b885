// One call of an action: what it has learned so far, and how it waits. An action runs from the top on every call.
import {
  flagOf,
  messageOf,
  type ActionContext,
  type Finished,
  type Json,
  type Outcome,
  type Properties,
} from '../../../plugin.ts';
import { attributesFrom, stored } from '../../common/types/actions.ts';
import type { OpenStack } from '../client/client.ts';
import { ApiError, BadName, Congested } from '../client/errors.ts';
import { plain } from './fields.ts';
import type { Data } from './items.ts';
import type { Fields } from './schema.ts';

type Notes = Record<string, Json | undefined>;

export interface Job<P = Data> {
  readonly cloud: OpenStack;
  readonly context: ActionContext;
  readonly wanted: P;
  /** The properties before an update. */
  readonly previous: P | undefined;
  /** The physical ID. A create sets it as soon as there is something to delete. */
  id: string;
  /** For this action's later calls. It is saved whenever the action waits. */
  readonly notes: Notes;
  /** For later actions. It is saved whenever the action waits or ends. */
  readonly state: Notes;
  readonly attributes: Record<string, unknown>;
  /** From a read: the real value of each property that differs. */
  readonly drift: Record<string, unknown>;
}

/** Ends this call of the action. Without `seconds`, the pause grows with the time that the action has taken. */
export class Wait extends Error {
  constructor(
    readonly reason?: string,
    readonly seconds?: number,
  ) {
    super(reason);
  }
}

const LONGEST_POLL_SECONDS = 10;
const MINUTE = 60;

/** Refusals that pass by themselves, and for how many seconds each is worth waiting out. */
const PASSING: readonly (readonly [RegExp, number])[] = [
  [/Octavia answered 409.*(?:immutable|PENDING_|cannot be updated)/i, 30 * MINUTE],
  [/Nova answered 409.*(?:task_state|vm_state (?:building|resized))/, 30 * MINUTE],
  [
    /(?:Nova|Cinder) answered 40[09].*(?:status must be|must not be migrating|already attached|is in use)/i,
    2 * MINUTE,
  ],
  // What uses it, or what it needs, may be in another nested stack, with nothing to order the two.
  [
    /^(?:Network|Subnet|SubnetPool|SecurityGroup|Router\w*|QosPolicy|AddressScope|RbacPolicy)InUse\w* |^PortInUseAs/,
    2 * MINUTE,
  ],
  [/^ExternalGatewayForFloatingIPNotFound /, 2 * MINUTE],
];

/** Another nested stack may be about to make it. */
const MISSING_NAME_SECONDS = 30;

function patienceFor(error: unknown): number {
  if (error instanceof Congested) return Infinity;
  if (error instanceof BadName) return error.matches === 0 ? MISSING_NAME_SECONDS : 0;
  if (!(error instanceof ApiError)) return 0;
  // 413 is Nova's older way to limit a rate, and 498 is Swift's.
  if ([429, 498].includes(error.status) || ([413, 503].includes(error.status) && error.retryAfter))
    return 30 * MINUTE;
  const text = `${error.kind} ${error.message}`.trim();
  return PASSING.find(([pattern]) => pattern.test(text))?.[1] ?? 0;
}

/** The wait that an error calls for, if any. */
function waitFor(error: unknown, { notes, context }: Job<unknown>): Wait | undefined {
  if (error instanceof Wait) {
    notes['troubledSince'] = undefined;
    return error;
  }
  const asked = error instanceof ApiError ? error.retryAfter : undefined;
  const patience = patienceFor(error);
  const since = Number((notes['troubledSince'] ??= context.now));
  return context.now - since < patience * 1000
    ? new Wait(`Trying again: ${messageOf(error)}`, asked || undefined)
    : undefined;
}

export function changed<P>({ wanted, previous }: Job<P>, name: keyof P): boolean {
  return previous !== undefined && JSON.stringify(wanted[name]) !== JSON.stringify(previous?.[name]);
}

/** Skips the work on later calls. A crash can still repeat it. */
export async function once(
  { notes }: Job<unknown>,
  name: string,
  work: () => Promise<unknown>,
): Promise<void> {
  if (notes[name]) return;
  await work();
  notes[name] = true;
}

/** Goes on only once the note is saved, so that a call after a crash knows what this one saw. */
export async function noted<T extends Json>(
  { notes }: Job<unknown>,
  name: string,
  read: () => T | Promise<T>,
  seconds = 0,
): Promise<T> {
  if (notes[name] !== undefined) return notes[name] as T;
  notes[name] = await read();
  throw new Wait(undefined, seconds);
}

export type Action = (context: ActionContext & { readonly previous?: Properties }) => Promise<Outcome>;

export function action<P = Data>(
  fields: Fields,
  work: (job: Job<P>) => Promise<unknown>,
  isUpdate = false,
): Action {
  return async (context) => {
    const { now, startedAt, physicalId = '', previous } = context;
    const job: Job<P> = {
      cloud: context.openstack,
      context,
      wanted: plain(fields, context.properties.values) as P,
      previous: isUpdate && previous ? (plain(fields, previous.values) as P) : undefined,
      id: physicalId,
      notes: { ...stored<Notes>(context.progress), ...(context.isRepeat && { doubtedAt: now }) },
      state: { ...stored<Notes>(context.state) },
      attributes: {},
      drift: {},
    };
    const before = JSON.stringify([job.id, job.state]);
    const found = () => ({
      physicalId: job.id || undefined,
      state: job.state as Json,
      attributes: attributesFrom(job.attributes),
    });
    try {
      await work(job);
      const drift: Finished['drift'] =
        Object.keys(job.drift).length > 0 ? attributesFrom(job.drift) : undefined;
      return { ...found(), drift, done: true };
    } catch (error) {
      // What has been made is saved before anything can fail. A real fault will come again on the next call.
      const hasNews = JSON.stringify([job.id, job.state]) !== before;
      const wait = waitFor(error, job) ?? (hasNews ? new Wait(undefined, 0) : undefined);
      if (!wait) throw error;
      if (flagOf(error, 'retryable') === true && patienceFor(error) === 0) job.notes['doubtedAt'] = now;
      const { reason, seconds = Math.min(LONGEST_POLL_SECONDS, Math.max(1, (now - startedAt) / 5000)) } =
        wait;
      return { ...found(), done: false, progress: job.notes as Json, seconds, reason };
    }
  };
}
