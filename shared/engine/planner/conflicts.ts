// What a run would meet outside the resource or the stack that it is working on.
import { exportsOf } from '../../check/exports.ts';
import type { PartialInputs } from '../../definition/inputs.ts';
import { ifKnown } from '../../definition/interruptions.ts';
import { Properties } from '../../definition/properties.ts';
import { isNested, type ResourceType } from '../../definition/resource-plugin.ts';
import { controlsFor } from '../../environment/registry.ts';
import type { ChangeView } from '../../protocol/views.ts';
import type { OutputDefinition } from '../../template/template.ts';
import { Diagnostics } from '../../values/diagnostics.ts';
import { scalarText } from '../../values/text.ts';
import { isKnown } from '../../values/values.ts';
import { Exports } from '../lookups/exports.ts';
import { emptyRecord, instancesOf } from '../runtime/resource-records.ts';
import { existingIn, type Existing } from './existing.ts';
import { plannedOutputs } from './prediction.ts';
import { plansIn, type StackPlan } from './stack-plan.ts';

function fixedNameOf(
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
export async function refuseNameCollisions(top: StackPlan): Promise<void> {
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
  if (!top.before || fresh.length === 0) return;
  // These give their names up during the run, perhaps in time.
  const yielding = new Set(
    planned.flatMap(({ entry: { instance, change }, wanted, fixedName }) => {
      const deletesFirst =
        controlsFor(wanted.stack.environment.registry, wanted.resource.name).replacement === 'delete-first';
      const isRenamed =
        instance && fixedName !== fixedNameOf(wanted.plugin, instance.inputs, wanted.stack.location.region);
      return instance && (change.kind === 'replace' ? deletesFirst : isRenamed) ? instance.key : [];
    }),
  );
  const owners = new Map<string | undefined, Existing>();
  for (const one of await existingIn(top.before, yielding)) {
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

/** Whether the output is the reference of a new resource, whose ID nobody has chosen. */
function isNewId({ live, entries }: StackPlan, { value }: OutputDefinition): boolean {
  const isPlain = value.kind === 'call' && value.argument.kind === 'literal';
  const [reference] = (isPlain && new Diagnostics().attempt(() => live.definition.references(value))) || [];
  const { change, wanted } =
    (reference?.attribute === undefined && entries.get(reference?.resource ?? '')) || {};
  if (
    !wanted ||
    isNested(wanted.plugin) ||
    wanted.plugin.updateMayReplace ||
    fixedNameOf(wanted.plugin, wanted.inputs, '')
  )
    return false;
  return change?.kind === 'create' || (change?.kind === 'replace' && change.certain);
}

/** Refuses to change or remove an export that another tree imports. Gives what may yet come to that. */
export async function checkExportsInUse(top: StackPlan, views: readonly ChangeView[]): Promise<string[]> {
  if (!top.before) return [];
  const { host, stack: root } = top.before;
  const exports = new Exports(host, root.project, root.simulated);
  const plans = new Map(plansIn(top).map((plan) => [plan.before?.stack.id, plan]));
  const going = new Set(
    views.flatMap(({ change, certain, retained, current }) =>
      (change === 'delete' || change === 'replace') && certain && !retained
        ? (current?.physicalId ?? [])
        : [],
    ),
  );
  const risks: string[] = [];
  for (const record of await exports.list()) {
    const plan = plans.get(record.stackId);
    if (record.rootId !== root.id || !(plan || going.has(record.stackId))) continue;
    const [found, importers] = [await exports.valueOf(record), await exports.importersOf(record)];
    if (!found || importers.length === 0) continue;
    const { outputs, isComplete = true } = plan
      ? exportsOf(plan.live.definition, new Diagnostics())
      : { outputs: undefined };
    const output = outputs?.get(record.name);
    const value = plan && output && (await plannedOutputs(plan)).get(output.name)?.value;
    if (scalarText(value ?? null) === found.value) continue;
    const isSure = plan && output ? isKnown(value ?? null) || isNewId(plan, output) : isComplete;
    // An importer in the same tree may let go of it first.
    const outside = importers.filter(({ rootId }) => rootId !== root.id).map(({ id }) => id);
    if (isSure) await exports.checkUnused({ ...record, importers: outside }, output ? 'changed' : 'removed');
    risks.push(
      `The export "${record.name}" may ${output ? 'change' : 'go'} while "${importers[0]?.name}" imports it, which would fail the update`,
    );
  }
  return risks;
}
