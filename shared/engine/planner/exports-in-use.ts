// Foresees a change to an export that another stack imports.
import { exportsOf } from '../../check/exports.ts';
import { isNested } from '../../definition/resource-plugin.ts';
import type { ChangeView } from '../../protocol/views.ts';
import type { OutputDefinition } from '../../template/template.ts';
import { Diagnostics } from '../../values/diagnostics.ts';
import { scalarText } from '../../values/text.ts';
import { isKnown } from '../../values/values.ts';
import type { StoredStack } from '../live/live-stack.ts';
import { Exports } from '../lookups/exports.ts';
import { fixedNameOf } from './name-collisions.ts';
import { plannedOutputs } from './prediction.ts';
import { plansIn, type StackPlan } from './stack-plan.ts';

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
export async function checkExportsInUse(
  top: StackPlan,
  { host, stack: root }: StoredStack,
  views: readonly ChangeView[],
): Promise<string[]> {
  const exports = new Exports(host, root.project, root.simulated);
  const plans = new Map(plansIn(top).map((plan) => [plan.earlier?.id, plan]));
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
