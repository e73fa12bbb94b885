import type { Reference } from '../definition/evaluator.ts';
import { ifKnown } from '../definition/interruptions.ts';
import type { Plugins } from '../definition/plugins.ts';
import type { StackDefinition } from '../definition/stack-definition.ts';
import { followRegistry } from '../environment/registry.ts';
import { didYouMean, type Diagnostics } from '../values/diagnostics.ts';
import { expressionsOf, type ResourceDefinition } from '../template/template.ts';

export interface Dependencies {
  /** What its functions read. */
  readonly references: readonly Reference[];
  /** The enabled resources that must come first. */
  readonly requires: readonly string[];
}

/** Keeps the references that lead to an enabled resource, and reports the rest. */
export function soundReferences(
  stack: StackDefinition,
  references: readonly Reference[],
  diagnostics: Diagnostics,
): Reference[] {
  return references.filter(({ resource, at, tentative }) => {
    if (!diagnostics.attempt(() => stack.resourceDefinition(resource), at)) return false;
    if (diagnostics.attempt(() => stack.isEnabled(resource)) !== false) return true;
    const message = `Resource "${resource}" is read here, but its condition is false`;
    if (!tentative)
      diagnostics.error('disabled-resource', message, at, 'Guard the reference with the same condition');
    return false;
  });
}

export function dependenciesOf(
  stack: StackDefinition,
  resource: ResourceDefinition,
  plugins: Plugins,
  diagnostics: Diagnostics,
): Dependencies {
  const found = expressionsOf(resource).flatMap((expression) => stack.references(expression, diagnostics));
  const references = soundReferences(stack, found, diagnostics);
  const ordered = resource.dependsOn.filter(({ name, at }) => {
    if (stack.hasResource(name)) return true;
    const message = `Resource "${resource.name}" depends on "${name}", but there is no such resource`;
    diagnostics.error('unknown-resource', message, at, didYouMean(name, stack.allResourceNames()));
    return false;
  });
  const others = [
    ...ordered.map(({ name }) => name),
    ...implicitDependencies(stack, resource, plugins, diagnostics),
  ];
  const requires = new Set([
    ...references.filter(({ tentative }) => !tentative).map((reference) => reference.resource),
    ...others.filter((name) => diagnostics.attempt(() => stack.isEnabled(name))),
  ]);
  return { references, requires: [...requires].sort() };
}

/** Every plugin on the way through the registry counts, so a provider keeps the order of the type it replaces. */
function implicitDependencies(
  stack: StackDefinition,
  { name, type }: ResourceDefinition,
  plugins: Plugins,
  diagnostics: Diagnostics,
): string[] {
  const hops = diagnostics.attempt(() => followRegistry(stack.environment.registry, type, name)) ?? [];
  return [type, ...hops.map(({ to }) => to)]
    .flatMap(
      (link) =>
        diagnostics.attempt(() =>
          ifKnown(() => [...(plugins.resources.get(link)?.dependencies?.({ name, stack }) ?? [])]),
        ) ?? [],
    )
    .filter((other) => other !== name && stack.hasResource(other));
}
