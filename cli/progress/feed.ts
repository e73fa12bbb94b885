// Asking an API, over and over, what has happened.
import { EVERY_LEVEL, type StackApi } from '../common/api.ts';
import { isFrom, type EventReply, type StackReply } from '../common/replies.ts';
import type { Session } from '../common/session.ts';

const SHORTEST_POLL_MS = 20;
const LONGEST_POLL_MS = 1_000;

interface FeedOptions {
  /** The event to go on from. */
  readonly after?: Marker;
  /** The one that is followed, if others' nested stacks need not be looked at. */
  readonly operation?: number;
  /** With all that the API says of each event. */
  readonly isWhole?: boolean;
}

export interface Marker {
  readonly id: string | undefined;
  /** A nested stack may then have later events that are just as old, such as a signal's. */
  readonly isOfTopLevel: boolean;
}

/** The latest event so far. The top level's will do if an operation is about to begin there. */
export async function latestMarker(stack: StackApi, depth = EVERY_LEVEL): Promise<Marker> {
  const [latest] = await stack.events({ sort_dir: 'desc', limit: 1, nested_depth: depth });
  return { id: latest?.id, isOfTopLevel: depth === 0 };
}

/** Hands out each event once. */
export class EventFeed {
  /** An event may be stored just after a later one, so each stretch is read twice. */
  #markers: [behind?: string, ahead?: string];
  readonly #seen = new Set<string>();
  #awaitsTopLevel: boolean;

  constructor(
    readonly stack: StackApi,
    private readonly options: FeedOptions = {},
  ) {
    const { id, isOfTopLevel = false } = options.after ?? {};
    this.#markers = [id, id];
    this.#awaitsTopLevel = isOfTopLevel;
  }

  async next(): Promise<EventReply[]> {
    const [behind, ahead] = this.#markers;
    const events = await this.stack.events({
      sort_dir: 'asc',
      marker: behind,
      entered_since: this.options.operation,
      brief: this.options.isWhole ? undefined : true,
    });
    this.#markers = [ahead, events.at(-1)?.id ?? ahead];
    const fresh = events.filter(({ id }) => !this.#seen.has(id));
    for (const { id } of fresh) this.#seen.add(id);
    return fresh.filter((event) => !(this.#awaitsTopLevel &&= !isFrom(event, this.stack.id)));
  }
}

/** Calls `look` until it gives a result: often at first, and never so often that looking slows the work. */
export async function poll<T>(session: Session, look: () => Promise<T | undefined>): Promise<T> {
  const start = Date.now();
  for (;;) {
    // Asked for first, so that an end during the look is not missed.
    const rest = session.ownWork?.nextRest();
    // Looking would take turns with the work, so it waits for a lull.
    if (session.ownWork) await session.pause(LONGEST_POLL_MS, session.ownWork.idle());
    const before = Date.now();
    const result = await look();
    if (result !== undefined) return result;
    const now = Date.now();
    await session.s3Home?.carryOn();
    const backedOff = Math.min(LONGEST_POLL_MS, SHORTEST_POLL_MS + (now - start) / 10);
    await session.pause(Math.max(backedOff, Math.min(10 * LONGEST_POLL_MS, 3 * (now - before))), rest);
  }
}

export function isAtRest({ busy, stack_status }: StackReply): boolean {
  return !busy && !stack_status.endsWith('_IN_PROGRESS');
}
