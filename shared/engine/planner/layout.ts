import type { Dependencies } from '../../check/dependencies.ts';
import type { Graph } from '../../check/graph.ts';
import { checkCycles } from '../../check/template-checks.ts';
import { Diagnostics } from '../../values/diagnostics.ts';
import { LiveStack } from '../live/live-stack.ts';
import { checked, dependenciesIn } from '../live/wanted.ts';

export interface Layout {
  readonly graph: Graph;
  readonly dependencies: ReadonlyMap<string, Dependencies>;
}

/** Throws for a cycle. Other mistakes are left for the resource's own step to report. */
export async function layoutOf(live: LiveStack, names: readonly string[]): Promise<Layout> {
  const dependencies = new Map<string, Dependencies>();
  for (const name of names)
    dependencies.set(name, await live.resolve(() => dependenciesIn(live, name, new Diagnostics())));
  const graph = new Map([...dependencies].map(([name, { requires }]) => [name, requires]));
  await checked(live, (diagnostics) => checkCycles(live.definition, graph, diagnostics));
  return { graph, dependencies };
}
