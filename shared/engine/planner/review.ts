// Lets each cloud look at a plan, for what only it can know: names, constraints and quotas.
import type { ReviewedParameter, ReviewedResource } from '../../definition/cloud.ts';
import { ifKnown } from '../../definition/interruptions.ts';
import { Properties } from '../../definition/properties.ts';
import { isNested } from '../../definition/resource-plugin.ts';
import { Refusal } from '../../protocol/refusal.ts';
import { positionIn } from '../../template/expression.ts';
import { TemplateError, type Diagnostic, type Position } from '../../values/diagnostics.ts';
import { marksAt } from '../../values/marks.ts';
import { partOf } from '../../values/spelling.ts';
import { quote } from '../../values/text.ts';
import { messageOf } from '../../values/thrown.ts';
import { identical, isList, UNKNOWN, type PartialValue } from '../../values/values.ts';
import { plansIn, type StackPlan } from './stack-plan.ts';

type Report = (code: string, message: string, at: Position) => void;

function resourcesOf({ entries, live }: StackPlan, cloud: string, report: Report): ReviewedResource[] {
  return [...entries.values()].flatMap(({ wanted, instance, change, isDoubtful, offer }) => {
    if (!wanted || live.tree.plugins.cloudOf(wanted.plugin) !== cloud) return [];
    const { resource, plugin, inputs } = wanted;
    const kind = change.kind === 'replace' && !change.certain ? 'update' : change.kind;
    const isIdle =
      kind === 'record' || kind === 'refuse' || offer !== undefined || inputs.externalId !== undefined;
    const refuse: ReviewedResource['refuse'] = (phrase, ...path) => {
      // It may never be made.
      if (isDoubtful) return;
      if (path.length === 0)
        return report('bad-property', `Resource "${resource.name}": ${phrase}`, resource.at);
      const value = path.reduce<PartialValue>(
        (whole, step) => partOf(whole, step) ?? null,
        inputs.properties,
      );
      const isSecret = marksAt(inputs.marks, 'properties', ...path) !== undefined;
      report(
        isSecret ? 'hidden-value' : 'bad-property',
        `Property "${path.join('.')}" of resource "${resource.name}" is wrong: ${isSecret ? 'its value' : quote(value)} ${phrase}`,
        resource.properties ? positionIn(resource.properties, path) : resource.at,
      );
    };
    return {
      type: plugin.type,
      change: isIdle ? 'none' : kind,
      properties: new Properties(inputs.properties),
      previous: instance && new Properties(instance.inputs.properties),
      refuse,
    };
  });
}

/** A value that the stack already has is not asked about: an image that has since gone must not block an update. */
function parametersOf(
  { live, spec, earlier }: StackPlan,
  cloud: string,
  report: Report,
): ReviewedParameter[] {
  const { parameters, parameterDefaults } = spec.environment;
  return [...spec.template.parameters.values()].flatMap(({ name, constraints, at }) =>
    constraints.flatMap((constraint) => {
      const plugin =
        constraint.kind === 'custom_constraint'
          ? live.tree.plugins.constraints.get(constraint.name)
          : undefined;
      if (plugin?.needsCloud !== cloud || plugin.checkerFor?.(parameterDefaults)) return [];
      const value = ifKnown(() => live.definition.parameter(name));
      const was = earlier?.vacant ? undefined : earlier?.parameters.get(name)?.value;
      if (value === undefined || identical(value, was)) return [];
      const isSecret = spec.parameters.get(name)?.secret || spec.parameters.get(name)?.parts;
      return (isList(value) ? value : [value]).map((item) => ({
        constraint: plugin.name,
        value: item,
        refuse: (phrase: string) =>
          report(
            isSecret ? 'hidden-value' : 'bad-parameter',
            `Parameter "${name}": ${isSecret ? 'its value' : quote(item)} ${phrase}`,
            (parameters.get(name) ?? parameterDefaults.get(name))?.at ?? at,
          ),
      }));
    }),
  );
}

function isWhole({ entries }: StackPlan): boolean {
  return [...entries.values()].every(
    ({ wanted, change, child }) =>
      !wanted ||
      (wanted.inputs.properties !== UNKNOWN &&
        (!isNested(wanted.plugin) ||
          child !== undefined ||
          change.kind === 'none' ||
          change.kind === 'record')),
  );
}

/** Throws every mistake at once, and gives the risks. */
export async function reviewByClouds(top: StackPlan, { isShown }: { isShown: boolean }): Promise<string[]> {
  const { host } = top.live;
  const { location } = top.spec;
  if (location.simulated || top.seed) return [];
  const plans = plansIn(top);
  const risks: string[] = [];
  // The members of a group make the same mistake.
  const errors = new Map<string, Diagnostic>();
  const report: Report = (code, message, at) =>
    errors.set(JSON.stringify([message, at]), { severity: 'error', code, message, at });
  for (const [name, cloud] of host.setup.plugins.clouds) {
    if (!cloud.review || !host.clouds.connected.has(name)) continue;
    const review = {
      resources: plans.flatMap((plan) => resourcesOf(plan, name, report)),
      parameters: plans.flatMap((plan) => parametersOf(plan, name, report)),
      isComplete: plans.every(isWhole),
      warn: isShown ? (risk: string) => void risks.push(risk) : undefined,
    };
    if (review.resources.length + review.parameters.length === 0) continue;
    try {
      const { region } = host.clouds.placeIn(location, name, top.identifier.project);
      await cloud.review(review, host.clouds.access(cloud, top.identifier.project, region));
    } catch (error) {
      throw new Refusal('invalid', `The cloud "${name}" could not check the plan: ${messageOf(error)}`);
    }
  }
  if (errors.size > 0) throw new TemplateError([...errors.values()]);
  return risks;
}
