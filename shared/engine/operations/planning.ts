// Which nodes a phase has, and in what order.
import { scheduleCleanup } from '../../plan/cleanup.ts';
import { inOrder, reversed, spanning, withoutCycles, type Graph } from '../../check/graph.ts';
import { schedule, type ScheduledNode } from '../../plan/schedule.ts';
import { filesInMemory } from '../../check/submission.ts';
import { checkRules } from '../../check/template-checks.ts';
import { validateTree } from '../../check/validate.ts';
import type { Seed } from '../../state/records.ts';
import { Diagnostics } from '../../values/diagnostics.ts';
import { EMPTY_MAP, identical } from '../../values/values.ts';
import { takeLinks } from '../exports/links.ts';
import { forecast, layoutOf, type Decision } from '../planner/forecast.ts';
import type { StoredStack } from '../live/live-stack.ts';
import { checked } from '../live/wanted.ts';
import { converges } from '../lifecycle/begin.ts';
import { obsoleteIn } from '../planner/obsolete.ts';
import { scopeIn, undoesEpoch, withinApproval } from '../planner/gate.ts';
import { checkTakesAll } from '../live/seeds.ts';

export async function schedulePhase(live: StoredStack): Promise<ScheduledNode[]> {
  const { phase, action, unvalidated } = live.stack.operation;
  await takeLinks(live);
  if (phase === 'cleanup') return scheduleCleanup(await withinApproval(live, await obsoleteIn(live)));
  if (unvalidated) await validateInFull(live);
  const graph = converges(action)
    ? convergence(live)
    : action === 'REFRESH'
      ? refreshment(live)
      : visitation(live);
  return schedule(await graph, (resource) => ({ resource }));
}

async function validateInFull({ stored, tree, definition }: StoredStack): Promise<void> {
  await stored.loadTemplate();
  const { files: texts, relative, legacyFiles } = await stored.submitted();
  const files = filesInMemory(texts, relative, legacyFiles);
  const diagnostics = new Diagnostics();
  diagnostics.add(
    validateTree({ ...tree, files, cache: new Map() }, stored.spec, definition.identifier, {
      deploying: true,
    }).diagnostics,
  );
  diagnostics.throwIfErrors();
}

export async function seedOf({ stack, data }: StoredStack): Promise<Seed | undefined> {
  const { seed } = stack.operation;
  return seed === undefined ? undefined : data.blobs.get<Seed>(seed);
}

/** Only the resources that may have changed. */
async function convergence(live: StoredStack): Promise<Graph> {
  const layout = await layoutOf(live, await live.wantedNames());
  await checked(live, (diagnostics) => checkRules(live.definition, diagnostics));
  const { operation } = live.stack;
  if (operation.action === 'ADOPT') checkTakesAll(await seedOf(live), layout.graph);
  // A restore changes more than the definition shows.
  if (operation.action === 'RESTORE') return layout.graph;
  const records = await live.records();
  const isToUndo = (name: string): boolean => {
    const { createdEpoch, nested } = records.get(name)?.current ?? {};
    return undoesEpoch(operation, createdEpoch) || undoesEpoch(operation, nested?.before?.epoch);
  };
  const decisions = await forecast(live, layout, isToUndo);
  const scope = await scopeIn(live);
  const isDue = ([name, { change }]: [string, Decision]): boolean =>
    scope?.get(name) === 'kept' ? records.get(name)?.current?.dirty !== undefined : change.kind !== 'none';
  const changed = new Set([...decisions].filter(isDue).map(([name]) => name));
  return spanning(layout.graph, changed);
}

/** The nested stacks that a signal has reached, and the resources whose metadata may have changed. */
async function refreshment(live: StoredStack): Promise<Graph> {
  const { definition } = live;
  const { graph } = await layoutOf(live, await live.wantedNames());
  const records = await live.records();
  const wanted = new Set<string>();
  for (const name of inOrder(graph)) {
    const instance = records.get(name)?.current;
    if (!instance) continue;
    const { metadata } = definition.resourceDefinition(name);
    const latest =
      metadata && (await live.resolve(() => new Diagnostics().attempt(() => definition.evaluate(metadata))));
    if (instance.dirty || (latest && !identical(latest.value ?? EMPTY_MAP, instance.inputs.metadata)))
      wanted.add(name);
    if (!wanted.has(name) || !instance.nested) await live.provide(name);
  }
  return spanning(graph, wanted);
}

/** Every resource, for an action that changes no definition. */
async function visitation(live: StoredStack): Promise<Graph> {
  const { action } = live.stack.operation;
  const graph = new Map((await live.wantedNames()).map((name): [string, string[]] => [name, []]));
  for (const { name, current } of (await live.records()).values()) {
    if (current) graph.set(name, action === 'CHECK' ? [] : current.requires.map((required) => required.name));
  }
  const ordered = withoutCycles(graph);
  return action === 'SUSPEND' ? reversed(ordered) : ordered;
}
