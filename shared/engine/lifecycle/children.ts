import pMap from 'p-map';
import type { StackName } from '../../protocol/views.ts';
import type { StackRecord } from '../../state/stack.ts';
import { PARALLEL_CALLS } from '../../store/definitions.ts';
import { Host } from '../runtime/host.ts';
import { instancesOf } from '../runtime/resource-records.ts';

/** With the resource that each implements. Replaced ones that are still to be deleted count. */
export async function childrenOf(
  { store }: Host,
  stack: StackRecord,
): Promise<(StackName & { resource: string })[]> {
  const records = await (await store.dataOf(stack)).resources();
  return records.flatMap((record) =>
    instancesOf(record).flatMap(({ nested, physicalId }) =>
      nested && physicalId ? { id: physicalId, name: nested.name, resource: record.name } : [],
    ),
  );
}

export async function stacksWithIds({ store }: Host, ids: readonly string[]): Promise<StackRecord[]> {
  return (await pMap(ids, (id) => store.stack(id), { concurrency: PARALLEL_CALLS })).filter(
    (stack) => stack !== undefined,
  );
}
