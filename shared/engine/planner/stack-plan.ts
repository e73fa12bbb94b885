// Plans one stack of a tree. It decides each resource as a step would, and unlike an operation's own
// forecast it looks into nested stacks, so that an output that will not change is known not to.
import { inOrder, type Graph } from '../../check/graph.ts';
import type { StackSpec } from '../../check/tree.ts';
import type { Change } from '../../definition/extension.ts';
import { ifKnown } from '../../definition/interruptions.ts';
import { declared, isNested } from '../../definition/resource-plugin.ts';
import { changeContext, type OperationDemands } from '../../plan/decide.ts';
import type { Instance, ResourceRecord, Seed } from '../../state/records.ts';
import type { Files } from '../../template/files.ts';
import type { StackIdentifier } from '../../template/format.ts';
import { isKnown, UNKNOWN, type Json } from '../../values/values.ts';
import { LiveStack, type StoredStack } from '../live/live-stack.ts';
import { inTheWay, isRealUpdate, restrictionOn, survivorFor } from '../live/obstacles.ts';
import { restoreDemands } from '../live/seeds.ts';
import type { Wanted } from '../live/wanted.ts';
import type { Relocation } from '../moves/find.ts';
import type { Host } from '../runtime/host.ts';
import { emptyRecord } from '../runtime/resource-records.ts';
import { planChild } from './children.ts';
import { decisionFor, layoutOf, type Decision } from './forecast.ts';
import { recordsAfterMoves } from './moved.ts';
import { predict } from './prediction.ts';

/** What the stacks of one plan share. */
export interface Planning {
  readonly host: Host;
  readonly files: Files;
  readonly relocations: readonly Relocation[];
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

export interface StackPlan extends PlanSubject {
  readonly live: LiveStack;
  readonly graph: Graph;
  readonly entries: ReadonlyMap<string, Entry>;
}

export interface Entry extends Decision {
  /** The instance that the change starts from. */
  readonly instance?: Instance;
  /** Its condition is not known yet. */
  readonly isDoubtful: boolean;
  /** The change that an obstacle has turned into a refusal. */
  readonly refused?: Change['kind'];
  /** How a change that is not certain could end in a refusal. */
  readonly risk?: string;
  readonly child?: ChildPlan;
}

export interface ChildPlan {
  readonly plan: StackPlan;
  /** The nested type's state afterwards. */
  readonly state: Json | undefined;
  /** Its new members get random names. */
  readonly hasRandomNames: boolean;
}

export async function planStack(planning: Planning, subject: PlanSubject): Promise<StackPlan> {
  const { host, files } = planning;
  const { spec, identifier, before, path } = subject;
  const records = await recordsAfterMoves(planning, before, path);
  const live = new LiveStack(host, {
    identifier,
    spec,
    files,
    records,
    depth: path.length,
    rootId: before?.stack.rootId,
  });
  const { graph, dependencies } = await layoutOf(live, live.definition.enabledResourceNames());
  const entries = new Map<string, Entry>();
  const plan = { ...subject, live, graph, entries };
  for (const name of inOrder(graph)) {
    const record = records.get(name) ?? emptyRecord(name);
    await live.prefetch(dependencies.get(name)?.references ?? []);
    const demands = restoreDemands(subject.seed?.get(name));
    const decision = await refine(
      live,
      record,
      await decisionFor(live, name, record.current, graph.get(name) ?? [], demands),
      demands,
    );
    const entry = { ...decision, isDoubtful: live.definition.isEnabled(name) !== true };
    const { wanted, change } = entry;
    const isEntered =
      wanted && isNested(wanted.plugin) && ['create', 'update', 'replace'].includes(change.kind);
    const complete = {
      ...entry,
      child: isEntered ? await planChild(planning, plan, entry, wanted) : undefined,
    };
    entries.set(name, complete);
    await predict(live, name, complete);
  }
  return plan;
}

/** Takes the turns that a step takes between deciding and acting. */
async function refine(
  live: LiveStack,
  record: ResourceRecord,
  decision: Decision,
  demands: OperationDemands,
): Promise<Omit<Entry, 'isDoubtful'>> {
  const { wanted } = decision;
  let { change } = decision;
  let instance = record.current;
  if (!wanted) return { change, instance };
  const isSurelyNew = change.kind === 'create' || (change.kind === 'replace' && change.certain);
  const found = isSurelyNew ? await survivorFor(live, wanted, record.retired, demands) : undefined;
  if (found) [instance, change] = [found.survivor, found.change];
  if (
    instance &&
    change.kind === 'update' &&
    !demands.entersChild &&
    !(await isRealUpdate(live, wanted, instance, change.properties))
  )
    change = { kind: 'record' };
  const cause = refusalOf(wanted, record, change);
  if (cause === undefined) return { wanted, instance, change, risk: riskOf(wanted, record, change) };
  return { wanted, instance, change: { kind: 'refuse', cause }, refused: change.kind };
}

function riskOf(wanted: Wanted, record: ResourceRecord, change: Change): string | undefined {
  if (change.kind !== 'update' && change.kind !== 'replace') return undefined;
  const { properties } = wanted.inputs;
  const forbidden = Object.keys(wanted.plugin.properties).find(
    (name) =>
      declared(wanted.plugin.properties, name)?.update === 'forbidden' &&
      (properties === UNKNOWN || !isKnown(properties.get(name) ?? null)),
  );
  if (forbidden !== undefined) return `its property "${forbidden}" may change, which would be refused`;
  const { plugin, inputs } = wanted;
  const asked = record.current && changeContext(record.current.inputs.properties, inputs);
  if (asked && ifKnown(() => plugin.refuses?.(asked) ?? '') === undefined)
    return 'its type may refuse a value that is not known yet';
  const refusal = refusalOf(wanted, record, { ...change, certain: true });
  return refusal && `the ${change.kind === 'update' ? 'update' : 'replacement'} would be refused: ${refusal}`;
}

function refusalOf(wanted: Wanted, record: ResourceRecord, change: Change): string | undefined {
  if (change.kind === 'update')
    return change.certain && wanted.inputs.externalId === undefined
      ? restrictionOn(wanted, 'update')
      : undefined;
  if (change.kind === 'create') return inTheWay(wanted, record).refusal;
  return change.kind === 'replace' && change.certain
    ? (restrictionOn(wanted, 'replace') ?? inTheWay(wanted, record).refusal)
    : undefined;
}
