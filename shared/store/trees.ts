// What tidying needs: which stacks a tree has, and which trees are due.
import { shardOf } from './ids.ts';
import { Items, type Wiring } from './items.ts';
import type { ItemKey } from './ports.ts';

const MEMBER_SHARDS = 4;
const DAY_MILLISECONDS = 24 * 3600_000;

/** Asks for a tree to be tidied from the start of a day. */
export interface TidyTask {
  readonly rootId: string;
  /** Since the epoch. */
  readonly day: number;
}

function memberKey(rootId: string, stackId: string): ItemKey {
  return { pk: `tree#${rootId}#${shardOf(stackId, MEMBER_SHARDS)}`, sk: stackId };
}

function taskKey({ rootId, day }: TidyTask): ItemKey {
  return { pk: 'chores', sk: `${String(day).padStart(7, '0')}#${rootId}` };
}

export class Trees {
  readonly #members: Items<string>;
  readonly #tasks: Items<TidyTask>;

  constructor(private readonly wiring: Wiring) {
    this.#members = new Items(wiring);
    this.#tasks = new Items(wiring);
  }

  /** Comes before the nested stack's own item. */
  join(rootId: string, stackId: string): Promise<void> {
    return this.#members.put(memberKey(rootId, stackId), stackId);
  }

  leave(rootId: string, stackId: string): Promise<void> {
    return this.#members.delete(memberKey(rootId, stackId));
  }

  /** Every nested stack, deleted and retained ones too. */
  async members(rootId: string): Promise<string[]> {
    const shards = Array.from({ length: MEMBER_SHARDS }, (_, shard) =>
      this.#members.list({ pk: `tree#${rootId}#${shard}` }),
    );
    return (await Promise.all(shards)).flat();
  }

  /** For when whatever is left behind now has been kept long enough. */
  tidyLater(rootId: string): Promise<void> {
    const { clock, retentionSeconds } = this.wiring;
    const task = { rootId, day: Math.floor((clock.now() + retentionSeconds * 1000) / DAY_MILLISECONDS) + 1 };
    return this.#tasks.put(taskKey(task), task);
  }

  async dueTasks(limit: number): Promise<TidyTask[]> {
    const tasks = await this.#tasks.list({ pk: 'chores', limit });
    return tasks.filter(({ day }) => day * DAY_MILLISECONDS <= this.wiring.clock.now());
  }

  finish(task: TidyTask): Promise<void> {
    return this.#tasks.delete(taskKey(task));
  }
}
