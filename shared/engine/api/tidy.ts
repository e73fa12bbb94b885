// Drops deleted stacks and stored content that nothing refers to, once they have been kept long enough.
// Events, traces and sync points expire by themselves.
import pMap from 'p-map';
import type { StackRecord } from '../../state/stack.ts';
import { encode } from '../../values/codec.ts';
import { stacksWithIds } from '../lifecycle/children.ts';
import type { Host } from '../runtime/host.ts';

const TASKS_AT_A_TIME = 50;
const PARALLEL_STACKS = 8;

/** Gives how many trees it has seen to. Whatever is cut short is done by the next call. */
export async function tidy(host: Host): Promise<number> {
  const { trees } = host.store;
  const tasks = await trees.dueTasks(TASKS_AT_A_TIME);
  const attend = async (task: (typeof tasks)[number]): Promise<void> => {
    await tidyTree(host, task.rootId);
    await trees.finish(task);
  };
  await pMap(tasks, attend, { concurrency: 2, stopOnError: false });
  return tasks.length;
}

function operationsOf(stacks: readonly StackRecord[]): string {
  return stacks.map(({ id, operation }) => `${id} ${operation.number}`).join();
}

async function tidyTree(host: Host, rootId: string): Promise<void> {
  const { store, clock } = host;
  const ids = [...(await store.trees.members(rootId)), rootId];
  const stacks = await stacksWithIds(host, ids);
  // The end of the operation will ask again.
  if (stacks.some(({ operation }) => !operation.ended)) return;
  const isSpent = ({ deletedAt = Infinity }: StackRecord): boolean =>
    deletedAt + store.retentionSeconds * 1000 <= clock.now();
  const kept = stacks.filter((stack) => !isSpent(stack));
  await pMap(stacks.filter(isSpent), (stack) => store.forget(stack), { concurrency: PARALLEL_STACKS });
  const keptIds = new Set(kept.map(({ id }) => id));
  // One with no item may be about to get it, unless the whole tree is gone.
  const isGone = (id: string): boolean =>
    !keptIds.has(id) && (kept.length === 0 || stacks.some((stack) => stack.id === id));
  await pMap(ids.filter(isGone), (id) => store.trees.leave(rootId, id), { concurrency: PARALLEL_STACKS });

  const [any] = kept;
  if (!any) return store.blobStorageOf(rootId).clear();
  const { blobs } = await store.dataOf(any);
  const textsOf = async (stack: StackRecord): Promise<string[]> => [
    encode(stack),
    ...(await (await store.dataOf(stack)).texts()),
  ];
  const plans = (await store.plans.list(any.project)).filter((plan) => plan.rootId === rootId);
  const texts = await pMap(kept, textsOf, { concurrency: PARALLEL_STACKS });
  const reached = await blobs.reachableFrom([...texts.flat(), ...plans.map(({ content }) => content)]);
  // An operation can pass a reference from a record that is yet to be read to one that has been.
  if (operationsOf(await stacksWithIds(host, [...keptIds])) === operationsOf(kept))
    await blobs.keepOnly(reached);
}
