// Goes through a definition in order and says what each resource will need. The values of resources that
// will change are not known yet, so whatever reads them may change too.
import type { Dependencies } from '../../check/dependencies.ts';
import { inOrder, type Graph } from '../../check/graph.ts';
import { checkCycles } from '../../check/template-checks.ts';
import type { Change } from '../../definition/extension.ts';
import { isNested } from '../../definition/resource-plugin.ts';
import { controlsFor } from '../../environment/registry.ts';
import type { OperationDemands } from '../../plan/decide.ts';
import type { Instance } from '../../state/records.ts';
import { Unavailable } from '../../store/unavailable.ts';
import { Diagnostics, messageOf } from '../../values/diagnostics.ts';
import type { LiveStack } from '../live/live-stack.ts';
import { changeFor, checked, dependenciesIn, wantedOf, type Wanted } from '../live/wanted.ts';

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

export interface Decision {
  readonly change: Change;
  /** Absent if it was not evaluated, or could not be. */
  readonly wanted?: Wanted;
}

/** In dependency order. Resources that do not exist yet are not evaluated, nor those that `changesAnyway`. */
export async function forecast(
  live: LiveStack,
  { graph, dependencies }: Layout,
  changesAnyway?: (name: string) => boolean,
): Promise<Map<string, Decision>> {
  const records = await live.records();
  const decisions = new Map<string, Decision>();
  for (const name of inOrder(graph)) {
    const instance = records.get(name)?.current;
    if (!instance || changesAnyway?.(name)) {
      decisions.set(name, { change: { kind: 'create' } });
      continue;
    }
    await live.prefetch(dependencies.get(name)?.references ?? []);
    const decision = await decisionFor(live, name, instance, graph.get(name) ?? []);
    decisions.set(name, decision);
    const { change, wanted } = decision;
    if (change.kind === 'none' || change.kind === 'record') await live.provide(name);
    else if (wanted) {
      const referenceId =
        instance && change.kind === 'update' && keepsReference(live, wanted, instance)
          ? instance.referenceId
          : undefined;
      const attributeNames = Object.keys(wanted.plugin.attributes);
      live.definition.setResourceData({
        name,
        action: 'INIT',
        status: 'COMPLETE',
        referenceId,
        attributeNames,
        attributes: new Map(),
      });
    }
  }
  return decisions;
}

export function decisionFor(
  live: LiveStack,
  name: string,
  instance: Instance | undefined,
  requires: readonly string[],
  demands?: OperationDemands,
): Promise<Decision> {
  return live.lookups.deciding(name, requires, () => decideResource(live, name, instance, requires, demands));
}

async function decideResource(
  live: LiveStack,
  name: string,
  instance: Instance | undefined,
  requires: readonly string[],
  demands?: OperationDemands,
): Promise<Decision> {
  try {
    const wanted = await wantedOf(live, name);
    if (instance?.pending && !instance.nested) {
      return {
        wanted,
        change: {
          kind: 'replace',
          cause: `its ${instance.action} is unfinished`,
          properties: [],
          certain: false,
        },
      };
    }
    const change = await changeFor(live, wanted, instance, demands);
    const isReordered =
      instance?.requires.map((required) => required.name).join('\0') !== requires.join('\0');
    // As in Heat, a pre-update hook holds a resource whether it changes or not.
    const isHooked = controlsFor(live.definition.environment.registry, name).hooks.includes('pre-update');
    return {
      wanted,
      change: change.kind === 'none' && (isReordered || isHooked) ? { kind: 'record' } : change,
    };
  } catch (error) {
    if (error instanceof Unavailable) throw error;
    return { change: { kind: 'refuse', cause: messageOf(error) } };
  }
}

export function keepsReference(
  { tree }: LiveStack,
  { plugin, file }: Wanted,
  { attributes, status }: Instance,
): boolean {
  const { referenceOutput } = tree.plugins.naming;
  // A cloud may answer an update by asking for a replacement.
  if (status !== 'COMPLETE' || plugin.needsCloud || plugin.updateMayReplace) return false;
  if (file !== undefined) return !attributes.has(referenceOutput) && !(referenceOutput in plugin.attributes);
  // A reference that comes from outputs or properties can change with them.
  return !plugin.referenceId || (isNested(plugin) && !plugin.collect);
}
