// Follows a changed value back to what the user changed.
import { StackDefinition } from '../../definition/stack-definition.ts';
import type { Expression } from '../../template/expression.ts';
import { Diagnostics } from '../../values/diagnostics.ts';
import type { Step } from '../../values/marks.ts';
import { identical, type Value } from '../../values/values.ts';
import type { Entry, StackPlan } from './stack-plan.ts';

const LONGEST_CHAIN = 12;

function parametersReadBy({ spec, identifier, live }: StackPlan, expression: Expression): string[] {
  const read: string[] = [];
  class Watched extends StackDefinition {
    override parameterAt(name: string, path: readonly Step[]): Value | undefined {
      read.push(name);
      return super.parameterAt(name, path);
    }
  }
  const { files, plugins } = live.tree;
  new Diagnostics().attempt(() => new Watched({ ...spec, identifier, files, plugins }).evaluate(expression));
  return read;
}

function nameIn({ path }: StackPlan, name: string): string {
  return [...path, name].join('/');
}

function changedProperties(entry: Entry | undefined): readonly string[] {
  return entry && 'properties' in entry.change ? entry.change.properties : [];
}

/** Why a resource's property changes, nearest cause first. */
export function chainOf(
  plan: StackPlan,
  name: string,
  property: string | undefined,
  room = LONGEST_CHAIN,
): string[] {
  const { properties } = plan.live.definition.resourceDefinition(name);
  if (property === undefined || room === 0) return [];
  const subject = `"${property}" of ${nameIn(plan, name)}`;
  // A group's members are given their values by the group.
  if (plan.parent && plan.spec.source === undefined) {
    const group = plan.path.at(-1) ?? '';
    const outer = changedProperties(plan.parent.entries.get(group))[0];
    return [`${subject} is set by its group`, ...chainOf(plan.parent, group, outer, room - 1)];
  }
  const expression = properties?.kind === 'map' ? properties.entries.get(property) : properties;
  return (
    (expression && sourceOf(plan, expression, subject, room)) ?? [
      `${subject} is changed in the template or its files`,
    ]
  );
}

function sourceOf(
  plan: StackPlan,
  expression: Expression,
  subject: string,
  room: number,
): string[] | undefined {
  const { live, entries, earlier, spec, parent, path } = plan;
  const references = new Diagnostics().attempt(() => live.definition.references(expression)) ?? [];
  const rank = ['replace', 'create', 'update'];
  for (const kind of rank) {
    const reference = references.find(({ resource }) => entries.get(resource)?.change.kind === kind);
    const entry = reference && entries.get(reference.resource);
    if (!reference || !entry) continue;
    const { resource, attribute } = reference;
    const what =
      attribute === undefined ? nameIn(plan, resource) : `"${attribute}" of ${nameIn(plan, resource)}`;
    const inner = entry.child?.plan;
    const output = kind === 'update' ? inner?.spec.template.outputs.get(attribute ?? '') : undefined;
    if (inner && output)
      return [`${subject} reads ${what}`, ...(sourceOf(inner, output.value, what, room - 1) ?? [])];
    const treatment = `${'certain' in entry.change && !entry.change.certain ? 'may be' : 'is'} ${kind}d`;
    return [
      `${subject} reads ${what}, and ${nameIn(plan, resource)} ${treatment}`,
      ...chainOf(plan, resource, changedProperties(entry)[0], room - 1),
    ];
  }
  const changed = parametersReadBy(plan, expression).find((name) => {
    const [was, is] = [earlier?.parameters.get(name), spec.parameters.get(name)];
    return was && is && !identical(was.value, is.value);
  });
  if (changed === undefined) return undefined;
  const owner = path.at(-1) ?? '';
  const isPassedDown = parent && changedProperties(parent.entries.get(owner)).includes(changed);
  const line = `${subject} reads the parameter "${changed}"`;
  return isPassedDown ? [line, ...chainOf(parent, owner, changed, room - 1)] : [`${line}, which changed`];
}
