// The graph of a template that has not been deployed.
import { isDeepStrictEqual } from 'node:util';
import { StackDefinition } from '../../shared/definition/stack-definition.ts';
import { environmentValue } from '../../shared/environment/write.ts';
import { dependenciesOf } from '../../shared/check/dependencies.ts';
import { filesInMemory } from '../../shared/check/submission.ts';
import type { StackSpec } from '../../shared/check/tree.ts';
import { Diagnostics } from '../../shared/values/diagnostics.ts';
import type { Outline } from '../common/bundle.ts';
import { treeOf, type Branch } from '../common/tree.ts';
import type { GraphNode } from './graph.ts';

type Stack = Branch<Outline['stacks'][number]>;

function isAlike(a: StackSpec, b: StackSpec): boolean {
  return (
    isDeepStrictEqual(a.template, b.template) &&
    isDeepStrictEqual(environmentValue(a.environment), environmentValue(b.environment))
  );
}

export function templateGraph({ setup: { plugins }, submission, identifier, stacks }: Outline): GraphNode[] {
  const files = filesInMemory(submission.files, submission.relative);
  const entered: Stack[] = [];
  const nodesOf = (stack: Stack, parents: readonly string[], owner?: string): GraphNode[] => {
    const { spec, children } = stack;
    if (children.length > 0) entered.push(stack);
    const twin = children.length > 0 ? stack : entered.find((other) => isAlike(other.spec, spec));
    const nested = new Map(twin?.children.map((child) => [child.path.at(-1), child]));
    const definition = new StackDefinition({ ...spec, identifier, plugins, files });
    const names = definition.enabledResourceNames();
    // Validation makes only a sample of a group's members, so one stands for them all.
    const isGroup = spec.source === undefined && owner?.endsWith('Group');
    return (isGroup ? names.slice(0, 1) : names).flatMap((name) => {
      const resource = definition.resourceDefinition(name);
      const { requires, references } = dependenciesOf(definition, resource, plugins, new Diagnostics());
      const node: GraphNode = {
        resource_path: [...parents, isGroup ? 'each member' : name],
        type: resource.type,
        // With a condition undecided, what it may read counts too.
        requires: [...new Set([...requires, ...references.map((reference) => reference.resource)])],
        conditional: definition.isEnabled(name) !== true || undefined,
      };
      const child = nested.get(name);
      return [node, ...(child ? nodesOf(child, node.resource_path, resource.type) : [])];
    });
  };
  const [top, ...below] = stacks;
  return top ? nodesOf({ ...top, children: treeOf(below, ({ path }) => path) }, []) : [];
}
