// The planner: goes through a stack in order, and says what each resource needs. The values of those that will
// change are not known yet, so whatever reads them may change too.
import { inOrder, type Graph } from '../../check/graph.ts';
import type { StackSpec } from '../../check/tree.ts';
import type { Change } from '../../definition/extension.ts';
import { isNested } from '../../definition/resource-plugin.ts';
import type { Keeping } from '../../state/operation.ts';
import type { Observation, PlannedResource } from '../../state/plan.ts';
import type { Instance, ResourceRecord } from '../../state/resource.ts';
import type { Seed } from '../../state/snapshot.ts';
import type { StackRecord } from '../../state/stack.ts';
import type { Files } from '../../template/files.ts';
import type { StackIdentifier } from '../../template/format.ts';
import type { Json } from '../../values/values.ts';
import { isBusy } from '../lifecycle/begin.ts';
import { leavingIgnored } from '../live/ignored.ts';
import { LiveStack, type StoredStack } from '../live/live-stack.ts';
import { offerFor, type Offer } from '../live/offers.ts';
import { restoreDemands } from '../live/seeds.ts';
import type { Wanted } from '../live/wanted.ts';
import type { Relocation } from '../moves/find.ts';
import type { Host } from '../runtime/host.ts';
import { emptyRecord } from '../runtime/resource-records.ts';
import { planChild } from './children.ts';
import { layoutOf, type Layout } from './layout.ts';
import { recordsAfterMoves } from './moved.ts';
import { mayBeAddedTo, predict } from './prediction.ts';
import { planResource, type Decision } from './resource-plan.ts';

/** What the stacks of one plan share. */
export interface Planning {
  readonly host: Host;
  readonly files: Files;
  readonly relocations: readonly Relocation[];
  /** By the instance's key. */
  readonly observed: ReadonlyMap<string, Observation>;
  readonly keeping: Keeping;
}

export interface PlanSubject {
  readonly spec: StackSpec;
  readonly identifier: StackIdentifier;
  /** The stack as it is, if it exists. */
  readonly before: StoredStack | undefined;
  /** The resources that lead to it. */
  readonly path: readonly string[];
  readonly parent?: StackPlan;
  /** The snapshot that it is restored to. */
  readonly seed?: Seed;
}

/** All that a plan keeps of a stack as it is, since a group has thousands. */
interface Earlier extends Pick<StackRecord, 'id' | 'vacant' | 'retained'> {
  readonly isBusy: boolean;
  readonly parameters: StackSpec['parameters'];
}

export interface StackPlan extends Omit<PlanSubject, 'before'> {
  readonly earlier: Earlier | undefined;
  readonly live: LiveStack;
  readonly graph: Graph;
  readonly entries: Map<string, Entry>;
}

export interface Entry extends Decision {
  /** The instance that the change starts from. */
  readonly instance?: Instance;
  /** That is a replaced one, which is taken back into use. */
  readonly takesBack?: boolean;
  /** Its condition is not known yet. */
  readonly isDoubtful: boolean;
  /** The change that an obstacle has turned into a refusal. */
  readonly refused?: Change['kind'];
  /** How a change that is not certain could end in a refusal. */
  readonly risk?: string;
  readonly child?: ChildPlan;
  /** What is taken in, in place of a create. */
  readonly offer?: Offer;
}

export interface ChildPlan {
  readonly plan: StackPlan;
  /** The nested type's state afterwards. */
  readonly state: Json | undefined;
  /** Its new members get random names. */
  readonly hasRandomNames: boolean;
}

function earlierOf({ stack, stored }: StoredStack): Earlier {
  const { id, vacant, retained } = stack;
  return { id, vacant, retained, isBusy: isBusy(stack), parameters: stored.spec.parameters };
}

export async function planStack(planning: Planning, subject: PlanSubject): Promise<StackPlan> {
  const { host, files } = planning;
  const { spec, identifier, before, path, parent, seed } = subject;
  const records = await recordsAfterMoves(planning, before, path);
  const live = new LiveStack(host, {
    identifier,
    spec,
    files,
    records,
    depth: path.length,
    rootId: before?.stack.rootId,
  });
  const layout = await layoutOf(live, live.definition.enabledResourceNames());
  const earlier = before && earlierOf(before);
  const entries = new Map<string, Entry>();
  const plan = { spec, identifier, path, parent, seed, earlier, live, graph: layout.graph, entries };
  await planResources(live, layout, entries, {
    seed,
    enter: (entry, wanted) => planChild(planning, plan, entry, wanted),
  });
  return plan;
}

interface Method {
  readonly seed?: Seed;
  /** Plans a nested stack. With it, the plan is one to show, and counts on what plugins say will hold. */
  readonly enter?: (entry: Entry, wanted: Wanted) => Promise<ChildPlan | undefined>;
  /** Takes a resource as new, without evaluating it. */
  readonly skips?: (record: ResourceRecord) => boolean;
}

async function planResources(
  live: LiveStack,
  { graph, dependencies }: Layout,
  entries: Map<string, Entry>,
  { seed, enter, skips }: Method,
): Promise<void> {
  const records = await live.records();
  for (const name of inOrder(graph)) {
    const record = records.get(name) ?? emptyRecord(name);
    if (skips?.(record)) {
      entries.set(name, { change: { kind: 'create' }, isDoubtful: false });
      continue;
    }
    await live.host.options.giveWay?.();
    await live.prefetch(dependencies.get(name)?.references ?? []);
    const decision = await planResource(live, record, graph.get(name) ?? [], restoreDemands(seed?.get(name)));
    let entry: Entry = { ...decision, isDoubtful: live.definition.isEnabled(name) !== true };
    const offer = enter && !seed && entry.wanted ? await offerFor(live, entry.wanted, record) : undefined;
    if (offer && entry.wanted) {
      const change =
        offer.refusal === undefined
          ? ({ kind: 'create' } as const)
          : ({ kind: 'refuse', cause: offer.refusal } as const);
      entry = {
        offer,
        change,
        wanted: leavingIgnored(entry.wanted, offer.instance),
        isDoubtful: entry.isDoubtful,
      };
    }
    const { wanted, change } = entry;
    if (enter && wanted && isNested(wanted.plugin) && ['create', 'update', 'replace'].includes(change.kind))
      entry = { ...entry, child: await enter(entry, wanted) };
    entries.set(name, entry);
    await predict(live, name, entry, enter !== undefined);
    if (change.kind === 'create')
      for (const required of graph.get(name) ?? []) mayBeAddedTo(live, required, entries.get(required));
  }
}

export function mostFor({ change: { kind }, takesBack, isDoubtful }: Entry): PlannedResource['most'] {
  return (kind === 'none' || kind === 'record') && !takesBack && !isDoubtful ? kind : 'change';
}

/**
 * For an operation that was given no plan, and may so replace anything: the resources that may change. Its nested
 * stacks plan for themselves when they are reached.
 */
export async function changingIn(
  live: LiveStack,
  layout: Layout,
  changesAnyway?: (instance: Instance) => boolean,
): Promise<Set<string>> {
  const entries = new Map<string, Entry>();
  await planResources(live, layout, entries, {
    skips: ({ current }) => !current || changesAnyway?.(current) === true,
  });
  return new Set([...entries].flatMap(([name, entry]) => (mostFor(entry) === 'none' ? [] : name)));
}

export function plansIn(plan: StackPlan): StackPlan[] {
  return [plan, ...[...plan.entries.values()].flatMap(({ child }) => (child ? plansIn(child.plan) : []))];
}
