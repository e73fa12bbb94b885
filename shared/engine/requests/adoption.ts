// An adopt must leave every resource with exactly one owner.
import { isNested } from '../../definition/resource-plugin.ts';
import { Refusal } from '../../protocol/refusal.ts';
import type { StackRecord } from '../../state/stack.ts';
import type { Value } from '../../values/values.ts';
import { leftBehindIn, ownersIn } from '../archives/facts.ts';
import { childrenOf, stacksWithIds } from '../queries/stacks.ts';
import type { Host } from '../runtime/host.ts';
import { instancesOf } from '../runtime/resource-records.ts';

const MOST_LISTED = 5;
/** The stack item must stay small. */
const MOST_OWNERS = 50;

export function listed(names: readonly string[]): string {
  const rest = names.length - MOST_LISTED;
  return names.slice(0, MOST_LISTED).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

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

/** Gives the IDs of the stacks that the resources have belonged to. */
export async function checkAdoptable(host: Host, project: string, data: Value): Promise<string[]> {
  const left = leftBehindIn(data);
  if (left.length > 0)
    throw new Refusal(
      'invalid',
      `The archive has left behind ${listed(left)}, which an adopt cannot take. ` +
        'Delete them or give them another owner, and then remove "left_behind" from the archive',
    );
  const owners = ownersIn(data).slice(0, MOST_OWNERS);
  const others = owners.length > 0 ? await host.store.stackIds(project, 'names') : [];
  for (const stack of await stacksWithIds(host, [...new Set([...owners, ...others])])) {
    const { id, name, formerIds = [], deletedAt, simulated, action, operation } = stack;
    const hasLetGo = deletedAt !== undefined || (action === 'DELETE' && operation.retain === true);
    if (hasLetGo || simulated || ![id, ...formerIds].some((one) => owners.includes(one))) continue;
    if (!(await holdsRealResource(host, stack))) continue;
    const owner = stack.project === project ? `the stack "${name}"` : 'a stack of another project';
    throw new Refusal('invalid', `The archive's resources still belong to ${owner}. Abandon that first`);
  }
  return owners;
}
