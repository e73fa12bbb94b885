// An adopt must leave every resource with exactly one owner.
import { isNested } from '../../definition/resource-plugin.ts';
import { Refusal } from '../../protocol/refusal.ts';
import type { StackRecord } from '../../state/stack.ts';
import { Host } from '../runtime/host.ts';
import { instancesOf } from '../runtime/resource-records.ts';
import { childrenOf, stacksWithIds } from './children.ts';

/** A copy of a stack of values and generated strings takes nothing from it. */
async function holdsRealResource(host: Host, stack: StackRecord): Promise<boolean> {
  const records = await (await host.store.dataOf(stack)).resources();
  const isReal = records.flatMap(instancesOf).some(({ implementation, physicalId, nested, inputs }) => {
    if (nested || physicalId === undefined || inputs.externalId !== undefined) return false;
    const plugin = host.setup.plugins.resources.get(implementation);
    return !plugin || (!isNested(plugin) && plugin.delete !== undefined);
  });
  if (isReal) return true;
  const children = await stacksWithIds(
    host,
    (await childrenOf(host, stack)).map(({ id }) => id),
  );
  for (const child of children) if (await holdsRealResource(host, child)) return true;
  return false;
}

/** An adopt asks again as `self` once it has its name, so of two at once at least one sees the other. */
export async function checkUnowned(
  host: Host,
  project: string,
  owners: readonly string[],
  self?: string,
): Promise<void> {
  const others = owners.length > 0 ? await host.store.stackIds(project, 'names') : [];
  for (const stack of await stacksWithIds(host, [...new Set([...owners, ...others])])) {
    const { id, name, formerIds = [], deletedAt, simulated, action, operation } = stack;
    const hasLetGo = deletedAt !== undefined || (action === 'DELETE' && operation.retain === true);
    if (id === self || hasLetGo || simulated || ![id, ...formerIds].some((one) => owners.includes(one)))
      continue;
    const isAdopting = action === 'ADOPT' && !operation.ended;
    if (!isAdopting && !(await holdsRealResource(host, stack))) continue;
    const owner = stack.project === project ? `the stack "${name}"` : 'a stack of another project';
    throw new Refusal('invalid', `The archive's resources still belong to ${owner}. Abandon that first`);
  }
}
