// Checks of an environment's `imported` and `retained` that need the whole plan, or the whole project.
import { isNested } from '../../definition/resource-plugin.ts';
import type { Move } from '../../environment/environment.ts';
import { movedPaths } from '../../plan/destruction.ts';
import { Refusal } from '../../protocol/refusal.ts';
import type { ChangeView, PlanView } from '../../protocol/views.ts';
import { mistake } from '../../values/diagnostics.ts';
import { stacksWithIds } from '../lifecycle/children.ts';
import { StoredStack } from '../live/live-stack.ts';
import type { Host } from '../runtime/host.ts';
import { existingIn } from './existing.ts';
import { plansIn, type StackPlan } from './stack-plan.ts';

/** A misspelt path would otherwise have a second resource made. */
function checkTargets({ spec, entries }: StackPlan): void {
  for (const { id, to, at } of spec.environment.imported ?? []) {
    const [name = '', ...rest] = to;
    const { wanted, change, child } = entries.get(name) ?? {};
    const refuse = (why: string): Error =>
      mistake('bad-import', `${JSON.stringify(id)} cannot be taken in: ${why}`, at);
    if (!spec.template.resources.get(name))
      throw refuse(`the template has no resource "${name}". Mend the entry, or remove it`);
    if (rest.length === 0 || !wanted || child) continue;
    if (!isNested(wanted.plugin)) throw refuse(`"${name}" is no nested stack`);
    if (change && ['create', 'update', 'replace'].includes(change.kind))
      throw refuse(`what "${name}" holds is not known until the run. Add the entry afterwards`);
  }
}

/** By type and ID: where in the project each real resource is. */
async function ownersIn(host: Host, project: string): Promise<Map<string, string>> {
  const owners = new Map<string, string>();
  for (const stack of await stacksWithIds(host, await host.store.stackIds(project, 'names'))) {
    if (stack.simulated || stack.deletedAt !== undefined) continue;
    for (const { path, instance } of await existingIn(await StoredStack.open(host, stack), new Set())) {
      const { implementation, physicalId, inputs, imported, referenceId } = instance;
      if (inputs.externalId === undefined && !(imported && referenceId === undefined))
        owners.set(`${implementation} ${physicalId}`, `${path.join('/')} of the stack "${stack.name}"`);
    }
  }
  return owners;
}

export function taken(id: string, owner: string): string {
  return `${JSON.stringify(id)} cannot be taken in: it is ${owner}. Have that let go of it first, or use "moved"`;
}

/** Another stack may have taken in what a saved plan would. */
export async function checkStillFree(host: Host, project: string, { resources }: PlanView): Promise<void> {
  let owners: Map<string, string> | undefined;
  for (const { importedFrom: id, types } of resources) {
    if (id === undefined) continue;
    owners ??= await ownersIn(host, project);
    for (const type of types) {
      const owner = owners.get(`${type} ${id}`);
      if (owner !== undefined) throw new Refusal('outdated', taken(id, owner));
    }
  }
}

/** Refuses a resource that would have two owners, of which either could delete it. */
export async function checkImports(top: StackPlan): Promise<void> {
  const plans = top.seed ? [] : plansIn(top);
  let owners: Map<string, string> | undefined;
  for (const plan of plans) {
    checkTargets(plan);
    for (const [name, entry] of plan.entries) {
      const { offer, wanted } = entry;
      if (!offer || !wanted) continue;
      owners ??= top.spec.location.simulated
        ? new Map<string, string>()
        : await ownersIn(top.live.host, top.identifier.project);
      const key = `${wanted.plugin.type} ${offer.id}`;
      const owner = owners.get(key);
      if (owner === undefined) owners.set(key, `also offered to ${[...plan.path, name].join('/')}`);
      else plan.entries.set(name, { ...entry, change: { kind: 'refuse', cause: taken(offer.id, owner) } });
    }
  }
}

/** An entry that is misspelt, or left behind by a move, protects nothing. One that was there before may have done its work. */
export function idleRetentions(
  { spec, earlier }: StackPlan,
  moves: readonly Move[],
  views: readonly ChangeView[],
): string[] {
  const { retained = [] } = spec.environment;
  const added = retained.filter((path) => !earlier?.retained?.includes(path));
  const paths = new Set(
    added.length > 0 ? views.map(({ parents, name }) => [...parents, name].join('/')) : [],
  );
  return retained.flatMap((path) => {
    const [to] = movedPaths(path, moves);
    if (to === undefined)
      return added.includes(path) && !paths.has(path)
        ? `"retained" names ${path}, which is no resource of the stack`
        : [];
    const isCovered = retained.some((other) => `${to}/`.startsWith(`${other}/`));
    return isCovered ? [] : `"retained" names ${path}, which moves. Name ${to} to keep it retained`;
  });
}
