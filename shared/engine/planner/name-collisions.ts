// Foresees two resources of a tree that would hold one name at once.
import type { PartialInputs } from '../../definition/inputs.ts';
import { ifKnown } from '../../definition/interruptions.ts';
import { Properties } from '../../definition/properties.ts';
import type { ResourceType } from '../../definition/resource-plugin.ts';
import { Diagnostics } from '../../values/diagnostics.ts';
import type { StoredStack } from '../live/live-stack.ts';
import { deletesFirst } from '../live/obstacles.ts';
import { emptyRecord, instancesOf } from '../runtime/resource-records.ts';
import { existingIn, type Existing } from './existing.ts';
import { plansIn, type StackPlan } from './stack-plan.ts';

export function fixedNameOf(
  plugin: ResourceType,
  { properties, externalId }: PartialInputs,
  region: string,
): string | undefined {
  const name =
    externalId === undefined
      ? new Diagnostics().attempt(() => ifKnown(() => plugin.fixedName?.(new Properties(properties))))
      : undefined;
  return name && JSON.stringify([plugin.type, region, name]);
}

/** A new resource is made before an old one is deleted, so it cannot have the old one's name. */
export async function refuseNameCollisions(top: StackPlan, before: StoredStack): Promise<void> {
  const planned = plansIn(top).flatMap((plan) =>
    [...plan.entries].flatMap(([name, entry]) => {
      const { wanted } = entry;
      return wanted
        ? {
            plan,
            name,
            entry,
            wanted,
            fixedName: fixedNameOf(wanted.plugin, wanted.inputs, wanted.stack.location.region),
          }
        : [];
    }),
  );
  const fresh = planned.filter(
    ({ entry: { change, isDoubtful }, fixedName }) =>
      fixedName && !isDoubtful && (change.kind === 'create' || (change.kind === 'replace' && change.certain)),
  );
  if (fresh.length === 0) return;
  // These give their names up during the run, perhaps in time.
  const yielding = new Set(
    planned.flatMap(({ entry: { instance, change }, wanted, fixedName }) => {
      const isRenamed =
        instance && fixedName !== fixedNameOf(wanted.plugin, instance.inputs, wanted.stack.location.region);
      return instance && (change.kind === 'replace' ? deletesFirst(wanted, instance) : isRenamed)
        ? instance.key
        : [];
    }),
  );
  const owners = new Map<string | undefined, Existing>();
  for (const one of await existingIn(before, yielding)) {
    const { implementation, inputs, referenceId, action, gone } = one.instance;
    const plugin = top.live.tree.plugins.resources.get(implementation);
    if (plugin && referenceId !== undefined && action !== 'DELETE' && !gone)
      owners.set(fixedNameOf(plugin, inputs, one.live.definition.location.region), one);
  }
  for (const { plan, name, entry, fixedName } of fresh) {
    const owner = owners.get(fixedName);
    const own = instancesOf((await plan.live.record(name)) ?? emptyRecord(name));
    if (!owner || own.some(({ key }) => key === owner.instance.key)) continue;
    const other = owner.path.join('/');
    const cause = `it would have the same name as ${other}, which would still exist. If they are one resource, say so with "moved" in the environment. If not, give it another name, or remove ${other} in an update of its own`;
    plan.entries.set(name, { ...entry, change: { kind: 'refuse', cause }, refused: entry.change.kind });
  }
}
