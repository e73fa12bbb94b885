// Plans of creates and updates. A saved one holds all that its run needs, so any process can apply it.
import type { Answers } from '../../definition/lookups.ts';
import { notFound, Refusal } from '../../protocol/refusal.ts';
import type { ApplyOptions, PlanOptions, StackRequest, UpdateRequest } from '../../protocol/requests.ts';
import type { PlanView, SavedPlanSummary, SavedPlanView, SettingChange } from '../../protocol/views.ts';
import type { OneOf } from '../../state/common.ts';
import type { PlanRecord } from '../../state/plan.ts';
import type { StackRecord, StackSettings } from '../../state/stack.ts';
import { OpenDefinition } from '../../store/definitions.ts';
import { inParallel } from '../../store/parallel.ts';
import { EMPTY_MAP, fromJs, UNKNOWN } from '../../values/values.ts';
import { checkNameIsFree, stackNamed } from '../lifecycle/stack-names.ts';
import { isUnfinished } from '../lifecycle/states.ts';
import { StoredStack } from '../live/live-stack.ts';
import { checkLookupsStand } from '../lookups/lookups.ts';
import { isSameDefinition, outdated, revisionOf } from '../planner/approval.ts';
import { valueChange } from '../planner/differences.ts';
import { checkStillFree } from '../planner/imports.ts';
import { planChange, planTree } from '../planner/plan.ts';
import { Policies } from '../planner/policies.ts';
import { Host } from '../runtime/host.ts';
import {
  acceptCreate,
  acceptUpdate,
  beginCreate,
  beginUpdate,
  hostOfUpdate,
  pinCreate,
  pinUpdate,
  settingsOf,
  type PinnedCreate,
  type PinnedUpdate,
} from './deploy.ts';
import type { Accepted } from './submissions.ts';

/** It must expire before its content can be tidied away, which is no sooner than the retention. */
const MOST_SECONDS_KEPT = 7 * 24 * 3600;

type Run = { readonly create: PinnedCreate; readonly lookups: Answers } | { readonly update: PinnedUpdate };

type SavedPlan = OneOf<Run> & {
  readonly view: PlanView;
  readonly simulated: boolean;
  /** The names of the plugins that it was made with. */
  readonly plugins: readonly string[];
};

function pluginNames({ options }: Host): string[] {
  return options.settings?.plugins?.map(({ name }) => name) ?? [];
}

export async function savePlan(
  host: Host,
  stack: StackSettings,
  view: PlanView,
  run: Run,
  { unlisted }: PlanOptions = {},
): Promise<PlanView> {
  const { store, clock } = host;
  const { project, name, rootId, wrappedKey, simulated = false } = stack;
  const plan: SavedPlan = {
    ...run,
    view: { ...view, approval: undefined },
    simulated,
    plugins: pluginNames(host),
  };
  const content = await (await store.blobsOf(stack)).put(plan);
  const id = content.slice(1);
  const createdAt = clock.now();
  const expiresAt = createdAt + Math.min(MOST_SECONDS_KEPT, store.retentionSeconds) * 1000;
  await store.trees.tidyLater(rootId);
  const origin = { revision: plan.update?.decisions?.revision, actor: host.options.actor, unlisted };
  await store.plans.put({ id, project, name, rootId, wrappedKey, content, ...origin, createdAt, expiresAt });
  return { ...view, id };
}

export async function planCreate(
  host: Host,
  project: string,
  name: string,
  request: StackRequest,
  options: PlanOptions,
): Promise<PlanView> {
  const identifier = { project, name, id: UNKNOWN } as const;
  const [asRole, policies] = [host.as(request.cloudSettings?.role), await Policies.of(host, identifier)];
  if (options.save) {
    const { pinned, accepted } = await pinCreate(
      host,
      project,
      name,
      { ...request, adopt: undefined },
      options.reservation,
    );
    const { view, lookups } = await planTree(asRole, accepted, identifier);
    return policies.reviewed(await savePlan(host, pinned.stack, view, { create: pinned, lookups }, options));
  }
  await checkNameIsFree(host, project, name);
  const accepted = await acceptCreate(host, identifier, request);
  return policies.reviewed((await planTree(asRole, accepted, identifier)).view);
}

function settingChanges(
  { stack, stored }: StoredStack,
  request: UpdateRequest,
  { spec }: Accepted,
): SettingChange[] {
  const { tags, timeoutMinutes, disableRollback, terminationProtection = false, role } = stack;
  const [before, after] = [
    {
      tags,
      timeoutMinutes,
      disableRollback,
      terminationProtection,
      role,
      resourceTags: stored.spec.location.tags ?? EMPTY_MAP,
    },
    { ...settingsOf(request), resourceTags: spec.location.tags ?? EMPTY_MAP },
  ];
  return (Object.keys(before) as SettingChange['name'][]).flatMap((name) => {
    const change =
      after[name] === undefined
        ? undefined
        : valueChange(fromJs(before[name]), fromJs(after[name]), undefined);
    return change ? { name, ...change } : [];
  });
}

export async function planUpdate(
  live: StoredStack,
  request: UpdateRequest,
  options: PlanOptions,
): Promise<PlanView> {
  const { host, stack, definition } = live;
  const accepted = await acceptUpdate(live, request);
  const policies = await Policies.of(host, definition.identifier);
  const { view: planned, decisions } = await planChange(
    hostOfUpdate(live, request),
    accepted,
    live,
    // A policy sees every resource, and so may one that is added before a saved plan is run.
    { ...options, brief: options.brief && !options.save && !policies.areAny },
  );
  const isIdle =
    planned.resources.every(({ change, movedFrom }) => change === 'none' && !movedFrom) &&
    planned.outputs.every(({ change }) => change === 'none') &&
    !isUnfinished(stack) &&
    stack.status !== 'FAILED' &&
    (await isSameDefinition(live, accepted));
  const view = { ...planned, isIdle, settings: settingChanges(live, request, accepted) };
  if (!options.save) return policies.reviewed(view);
  // A plan that showed no change to it must not undo one that is made later.
  const isToggled = view.settings.some(({ name }) => name === 'terminationProtection');
  const pinned = await pinUpdate(
    live,
    isToggled ? request : { ...request, terminationProtection: undefined },
    accepted,
    decisions,
  );
  return policies.reviewed(await savePlan(host, stack, view, { update: pinned }, options));
}

async function load(
  { store }: Host,
  project: string,
  id: string,
): Promise<{ record: PlanRecord; plan: SavedPlan }> {
  const record = /^[\da-f]{32}$/.test(id) ? await store.plans.get(project, id) : undefined;
  if (!record)
    throw notFound('plan', id.slice(0, 100), '. A saved plan expires within 7 days, or can be discarded');
  return { record, plan: await (await store.blobsOf(record)).get<SavedPlan>(record.content) };
}

/** Policies are asked again each time, since they may have changed. */
function policiesOf(
  host: Host,
  { project, name, rootId }: PlanRecord,
  { create }: SavedPlan,
  options?: ApplyOptions,
): Promise<Policies> {
  return Policies.of(host, { project, name, id: create ? UNKNOWN : rootId }, options);
}

function summaryOf({ id, name, revision, actor, createdAt, expiresAt }: PlanRecord): SavedPlanSummary {
  return {
    id,
    stackName: name,
    action: revision === undefined ? 'CREATE' : 'UPDATE',
    actor,
    createdAt,
    expiresAt,
  };
}

async function isWaiting(host: Host, { project, name, rootId, revision }: PlanRecord): Promise<boolean> {
  const stack = await host.store.stack(rootId);
  return stack
    ? revisionOf(stack) === revision
    : revision === undefined && !(await stackNamed(host, project, name));
}

/** Those that no operation has overtaken, newest first. */
export async function listPlans(host: Host, project: string): Promise<SavedPlanSummary[]> {
  const records = (await host.store.plans.list(project)).filter(({ unlisted }) => !unlisted);
  const waiting = await inParallel(records, (record) => isWaiting(host, record));
  return records
    .filter((_, index) => waiting[index])
    .map(summaryOf)
    .sort((a, b) => b.createdAt - a.createdAt);
}

export async function discardPlan(host: Host, project: string, id: string): Promise<void> {
  const { record } = await load(host, project, id);
  if (record.unlisted) throw new Refusal('not-supported', 'That plan belongs to a change set. Delete that');
  await host.store.plans.discard(project, id);
}

export async function showPlan(host: Host, project: string, id: string): Promise<SavedPlanView> {
  const { record, plan } = await load(host, project, id);
  const revision = plan.update?.decisions?.revision;
  return {
    ...(await (await policiesOf(host, record, plan)).reviewed(plan.view)),
    ...summaryOf({ ...record, revision }),
    simulated: plan.simulated,
    outdated: !(await isWaiting(host, { ...record, revision })),
    returnsTo: plan.update?.returnsTo,
  };
}

/** The definition that a saved plan leads to. */
export async function plannedDefinition(host: Host, project: string, id: string): Promise<OpenDefinition> {
  const { record, plan } = await load(host, project, id);
  return OpenDefinition.load(await host.store.blobsOf(record), (plan.create ?? plan.update).stack.definition);
}

function checkRunnable(
  host: Host,
  project: string,
  { view, plugins, simulated, create, update }: SavedPlan,
): void {
  const refused = view.resources.find(({ change, certain }) => change === 'refuse' && certain);
  const missing = plugins.find((name) => !pluginNames(host).includes(name));
  const why =
    (refused && `${[...refused.parents, refused.name].join('/')} would be refused: ${refused.cause}`) ??
    (host.options.simulates && !simulated ? 'it is real, and this host only simulates' : undefined) ??
    (missing && `it was made with the plugin "${missing}", which this host lacks`) ??
    (create ?? update).stack.places?.map((place) => host.clouds.barrierTo(place, project)).find(Boolean);
  if (why) throw new Refusal('not-supported', `The plan cannot be applied: ${why}`);
}

function createWith({ stack, order }: PinnedCreate, options: ApplyOptions): PinnedCreate {
  const {
    disableRollback = stack.disableRollback,
    terminationProtection = stack.terminationProtection,
    deletesOnFailure,
    retainExceptOnCreate,
  } = options;
  return {
    stack: stack.parent ? stack : { ...stack, disableRollback, terminationProtection, deletesOnFailure },
    order: { ...order, rollsBack: !disableRollback, retainExceptOnCreate },
  };
}

/** Gives the stack once the operation has begun. */
export async function applyPlan(
  host: Host,
  project: string,
  id: string,
  options: ApplyOptions = {},
): Promise<StackRecord> {
  const { record, plan } = await load(host, project, id);
  checkRunnable(host, project, plan);
  await (await policiesOf(host, record, plan, options)).enforce(plan.view);
  if (!plan.simulated && (await isWaiting(host, record))) await checkStillFree(host, project, plan.view);
  if (plan.create) {
    if (await stackNamed(host, project, record.name)) throw outdated(record.name, 'been created');
    await host.store.handovers.checkNotMoved(project, record.name);
    await checkLookupsStand(host.as(plan.create.stack.role), project, plan.simulated, plan.lookups);
    return beginCreate(host, createWith(plan.create, options));
  }
  const stack = await host.store.stack(record.rootId);
  if (!stack || stack.deletedAt !== undefined) throw outdated(record.name, 'been deleted');
  const { disableRollback = plan.update.settings.disableRollback, retainExceptOnCreate } = options;
  const update = {
    ...plan.update,
    settings: { ...plan.update.settings, disableRollback, retainExceptOnCreate },
  };
  const begun = await beginUpdate(await StoredStack.open(host, stack), update, { exactly: true });
  if (!begun) throw outdated(record.name);
  return begun;
}
