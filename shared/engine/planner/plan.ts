// What a create or an update would do to a whole tree, with nothing stored.
import { createHash } from 'node:crypto';
import type { Submission } from '../../check/submission.ts';
import type { StackSpec } from '../../check/tree.ts';
import type { Answers } from '../../definition/lookups.ts';
import { ownedAt, retainedAfter, retainedByAny } from '../../plan/destruction.ts';
import { Refusal } from '../../protocol/refusal.ts';
import type { PlanOptions } from '../../protocol/requests.ts';
import type { ChangeView, OutputChange, PlanView } from '../../protocol/views.ts';
import type { Decisions, Observation, PlannedStack } from '../../state/plan.ts';
import type { Seed } from '../../state/snapshot.ts';
import { readingDigest, type Files } from '../../template/files.ts';
import type { StackIdentifier } from '../../template/format.ts';
import { Diagnostics, TemplateError } from '../../values/diagnostics.ts';
import { eitherMarks, marksOf } from '../../values/marks.ts';
import { UNKNOWN } from '../../values/values.ts';
import { isBusy } from '../lifecycle/begin.ts';
import { shownParameters } from '../live/documents.ts';
import { LiveStack, type StoredStack } from '../live/live-stack.ts';
import { evaluateOutputs } from '../live/outputs.ts';
import { findRelocations, movesBack, type Relocation } from '../moves/find.ts';
import type { Host } from '../runtime/host.ts';
import { approvalFor, revisionOf } from './approval.ts';
import { ChangeList } from './changes.ts';
import { valueChange } from './differences.ts';
import { progressOf } from './existing.ts';
import { checkExportsInUse } from './exports-in-use.ts';
import { checkImports, idleRetentions } from './imports.ts';
import { refuseNameCollisions } from './name-collisions.ts';
import { Policies } from './policies.ts';
import { plannedOutputs } from './prediction.ts';
import { reviewByClouds } from './review.ts';
import { mostFor, plansIn, planStack, type Entry, type Planning, type StackPlan } from './stack-plan.ts';
import { suggestMoves } from './suggestions.ts';
import { driftViews, survey } from './survey.ts';

/** The definition that a plan leads to. */
export interface Destination {
  readonly spec: StackSpec;
  readonly submission: Pick<Submission, 'files' | 'relative' | 'legacyFiles'>;
  /** For a restore. */
  readonly seed?: Seed;
  /** It is that of an earlier operation. The moves of the present definition are taken back, and those of `others`. */
  readonly back?: { readonly operation: number; readonly others?: readonly StackSpec[] };
  /** What the clouds were found to have. */
  readonly observed?: readonly Observation[];
}

/** The files of a submission, with the digests that they would be stored under. */
function unstoredFiles(
  { submission: { files, relative, legacyFiles } }: Destination,
  before: StoredStack | undefined,
): Files {
  const digestOf = (text: string): string =>
    before?.data.blobs.fileRef(text) ?? createHash('sha256').update(text).digest('hex');
  const isLegacy = (name: string): boolean => legacyFiles?.has(name) === true;
  const digests = new Map(
    [...files].map(([name, text]) => [name, readingDigest(digestOf(text), isLegacy(name))]),
  );
  return { relative, digest: (name) => digests.get(name), text: (name) => files.get(name), isLegacy };
}

/** Throws for a move that cannot be made. */
async function relocationsOf(
  before: StoredStack,
  destination: Destination,
  files: Files,
): Promise<Relocation[]> {
  const { spec, back } = destination;
  const moved = back ? movesBack([...(back.others ?? []), before.stored.spec], spec) : spec.environment.moved;
  if (moved.length === 0) return [];
  const diagnostics = new Diagnostics();
  const live = afterwards(before, spec, files);
  const relocations = await findRelocations(live, moved, diagnostics);
  if (back) return relocations;
  // An entry that was there before has done its work, and may have ceased to make sense.
  const old = new Set(before.stored.spec.environment.moved.map(({ from, to }) => [from, to].join(' ')));
  const errors = diagnostics.errors.filter(({ at }) =>
    moved.some((move) => move.at === at && !old.has([move.from, move.to].join(' '))),
  );
  if (errors.length > 0) throw new TemplateError(errors);
  return relocations;
}

/** The new definition over the resources as they are. */
function afterwards({ host, data, definition }: StoredStack, spec: StackSpec, files: Files): LiveStack {
  return new LiveStack(host, { identifier: definition.identifier, depth: 0, spec, files, data });
}

async function possibleMoves(
  { spec, seed }: StackPlan,
  before: StoredStack | undefined,
  files: Files,
  views: readonly ChangeView[],
): Promise<PlanView['suggestedMoves']> {
  const at = { file: '', line: 1, column: 1 };
  const suggested = before && !seed ? suggestMoves(views) : [];
  if (!before || suggested.length === 0) return [];
  const moves = suggested.map(({ from, to }) => ({ from: from.split('/'), to: to.split('/'), at }));
  const possible = await findRelocations(afterwards(before, spec, files), moves, new Diagnostics());
  return possible.map(({ from, to }) => ({ from: from.join('/'), to: to.join('/') }));
}

async function outputChanges(plan: StackPlan, before: StoredStack | undefined): Promise<OutputChange[]> {
  const [olds, news] = [before && (await evaluateOutputs(before)), await plannedOutputs(plan)];
  return [...new Set([...news.keys(), ...(olds?.keys() ?? [])])].map((name) => {
    const [old, next] = [olds?.get(name), news.get(name)];
    const was = old && ('value' in old ? old : { value: null, secret: false });
    const change = valueChange(was?.value, next?.value, eitherMarks(marksOf(was), marksOf(next)));
    const description = plan.spec.template.outputs.get(name)?.description;
    return {
      name,
      description,
      change: !change ? 'none' : !was ? 'create' : next ? 'update' : 'delete',
      ...change,
    };
  });
}

/** Whether what others read of it is only what a plugin has foreseen. */
function isForeseen(entry: Entry | undefined): boolean {
  if (!entry || mostFor(entry) !== 'change') return false;
  return entry.child
    ? [...entry.child.plan.entries.values()].some(isForeseen)
    : entry.wanted !== undefined && 'foresee' in entry.wanted.plugin;
}

function plannedStack({ entries, graph }: StackPlan): PlannedStack {
  const foreseen = new Set([...entries].flatMap(([name, entry]) => (isForeseen(entry) ? name : [])));
  return new Map(
    [...entries].map(([name, entry]) => {
      const inner = entry.child?.plan;
      const most = mostFor(entry);
      // A plugin can be wrong, so the step looks. It fails, and does not leave the resource stale.
      const isChecked = most === 'none' && graph.get(name)?.some((other) => foreseen.has(other));
      return [
        name,
        {
          most: isChecked ? 'record' : most,
          contents: inner?.earlier && !inner.earlier.isBusy ? plannedStack(inner) : undefined,
        },
      ];
    }),
  );
}

async function planningFor(host: Host, destination: Destination, before?: StoredStack): Promise<Planning> {
  const files = unstoredFiles(destination, before);
  const { spec, back } = destination;
  const relocations = before ? await relocationsOf(before, destination, files) : [];
  const retained = retainedByAny(back && before?.stack, spec.environment);
  return {
    host,
    files,
    relocations,
    observed: new Map(destination.observed?.map((one) => [one.key, one])),
    keeping: {
      retained: retainedAfter({ retained }, relocations),
      ownedThrough: before && ownedAt(before.stack, back?.operation),
    },
  };
}

export async function planTree(
  host: Host,
  destination: Destination,
  identifier: StackIdentifier,
  before?: StoredStack,
  { refresh, brief }: PlanOptions = {},
): Promise<{ view: PlanView; lookups: Answers; decisions?: Decisions }> {
  // First, so that a step taken while it plans puts the plan out of date.
  const progress = before && isBusy(before.stack) ? await progressOf(before) : undefined;
  const surveyed = refresh && before ? await survey(before) : undefined;
  const { spec, seed, observed = surveyed?.observed } = destination;
  const planning = await planningFor(host, { ...destination, observed }, before);
  const plan = await planStack(planning, { spec, identifier, before, seed, path: [] });
  if (before) await refuseNameCollisions(plan, before);
  await checkImports(plan);
  const risks = await reviewByClouds(plan, { isShown: true });
  // Entries of `retained` are checked against the list.
  const changes = new ChangeList(planning, brief === true && !spec.environment.retained?.length);
  await changes.addStack(plan);
  const lookups = new Map(plansIn(plan).flatMap(({ live }) => [...live.lookups.seen]));
  const decisions = before && {
    lookups,
    observed: observed?.length ? observed : undefined,
    progress,
    operation: before.stack.operation.number,
    revision: revisionOf(before.stack),
    grants: [...changes.grants],
    resources: !isBusy(before.stack) ? plannedStack(plan) : undefined,
  };
  const view = {
    description: spec.template.description,
    parameters: shownParameters(host.setup.plugins, spec, identifier),
    resources: changes.views,
    outputs: await outputChanges(plan, before),
    suggestedMoves: await possibleMoves(plan, before, planning.files, changes.views),
    settings: [],
    drift: surveyed && driftViews(surveyed, plan),
    risks: [
      ...(before ? await checkExportsInUse(plan, before, changes.views) : []),
      ...risks,
      ...(destination.back ? [] : idleRetentions(plan, planning.relocations, changes.views)),
    ],
    approval: before && decisions && approvalFor(before, destination, decisions),
  };
  return { view, lookups, decisions };
}

/** A plan that is to be shown. One that another request overtook has read parts of two states, and is refused. */
export async function planChange(
  host: Host,
  destination: Destination,
  before: StoredStack,
  options?: PlanOptions,
): ReturnType<typeof planTree> {
  const { stack, definition } = before;
  const planned = await planTree(host, destination, definition.identifier, before, options);
  const latest = await host.store.stack(stack.id);
  if (latest && revisionOf(latest) === revisionOf(stack)) return planned;
  throw new Refusal('outdated', `The stack "${stack.name}" changed while it was being planned. Plan again`);
}

/**
 * Has the policies look at what a request would do, and the clouds too unless it `isReviewed`. If a policy has
 * looked, it gives the decisions that were seen, for the run to keep to.
 */
export async function reviewRequest(
  host: Host,
  destination: Destination,
  identifier: StackIdentifier,
  { before, isReviewed }: { readonly before?: StoredStack; readonly isReviewed: boolean },
): Promise<Decisions | undefined> {
  const policies = await Policies.of(host, before ? identifier : { ...identifier, id: UNKNOWN });
  if (policies.areAny || (!isReviewed && destination.spec.environment.imported?.length)) {
    const { view, decisions } = await planTree(host, destination, identifier, before);
    await policies.enforce(view);
    const refused = view.resources.find(
      ({ change, importedFrom }) => change === 'refuse' && importedFrom !== undefined,
    );
    if (refused && !isReviewed)
      throw new Refusal(
        'not-supported',
        `${[...refused.parents, refused.name].join('/')} is refused: ${refused.cause}`,
      );
    return policies.areAny ? decisions : undefined;
  }
  const { spec } = destination;
  // It throws for a move that cannot be made.
  const planning = await planningFor(host, destination, before);
  const reviews = [...host.clouds.connected].some(
    (name) => host.setup.plugins.clouds.get(name)?.review !== undefined,
  );
  if (reviews && !isReviewed && !spec.location.simulated)
    await reviewByClouds(await planStack(planning, { spec, identifier, before, path: [] }), {
      isShown: false,
    });
  return undefined;
}
