// A snapshot is a definition, and an archive with what each resource's plugin saved.
import { stackReason } from '../../protocol/reasons.ts';
import { ownedAt, retainedByAny } from '../../plan/destruction.ts';
import { notFound, Refusal } from '../../protocol/refusal.ts';
import type { PlanView, SnapshotView } from '../../protocol/views.ts';
import type { BlobRef } from '../../state/common.ts';
import type { Seed, SnapshotRecord } from '../../state/snapshot.ts';
import type { StackRecord } from '../../state/stack.ts';
import { OpenDefinition } from '../../store/definitions.ts';
import type { ValueMap } from '../../values/values.ts';
import { seedFrom } from '../archives/read.ts';
import { beginOperation, shortDescription } from '../lifecycle/begin.ts';
import { afterRefresh, checkAtRest, checkReachable, checkUpdatable, latestOf } from '../lifecycle/states.ts';
import type { StoredStack } from '../live/live-stack.ts';
import { checkIsCurrent, readApproval, storeDecisions } from '../planner/approval.ts';
import { planChange, reviewRequest, type Destination } from '../planner/plan.ts';
import { Policies } from '../planner/policies.ts';
import { visitStack } from './commands.ts';
import { fallbackOf } from './deploy.ts';

const LONGEST_NAME = 255;

function viewOf({ id, name, createdAt, data }: SnapshotRecord, stack: StackRecord): SnapshotView {
  const { operation } = stack;
  const isLatest = operation.snapshot === id;
  const status = isLatest && !operation.ended ? 'IN_PROGRESS' : data === undefined ? 'FAILED' : 'COMPLETE';
  const earlier =
    data === undefined ? 'The snapshot did not complete' : 'Stack SNAPSHOT completed successfully';
  return { id, name, createdAt, status, reason: isLatest ? stackReason(stack) : earlier };
}

export async function takeSnapshot({ host, stack, data }: StoredStack, name?: string): Promise<SnapshotView> {
  if (name !== undefined && name.length > LONGEST_NAME)
    throw new Refusal('invalid', `A snapshot's name has at most ${LONGEST_NAME} characters`);
  const record: SnapshotRecord = { id: host.store.ids.uuid(), name, createdAt: host.clock.now() };
  await data.changeSnapshot(record.id, () => record);
  try {
    await visitStack(host, stack.id, { action: 'SNAPSHOT', snapshot: record.id });
  } catch (error) {
    if (error instanceof Refusal) await data.changeSnapshot(record.id, () => undefined);
    throw error;
  }
  return { ...record, status: 'IN_PROGRESS', reason: 'Stack SNAPSHOT started' };
}

export async function listSnapshots({ host, stack, data }: StoredStack): Promise<SnapshotView[]> {
  const latest = await latestOf(host, stack.id);
  return (await data.snapshots())
    .map((record) => viewOf(record, latest))
    .sort((a, b) => a.createdAt - b.createdAt);
}

async function find(
  { host, stack, data }: StoredStack,
  id: string,
): Promise<{ record: SnapshotRecord; view: SnapshotView }> {
  const latest = await latestOf(host, stack.id);
  const record = /^[\da-f-]{36}$/.test(id) ? await data.snapshot(id) : undefined;
  if (!record) throw notFound('snapshot', id, ` in the stack "${stack.name}"`);
  return { record, view: viewOf(record, latest) };
}

export async function showSnapshot(
  live: StoredStack,
  id: string,
): Promise<SnapshotView & { data?: ValueMap }> {
  const { record, view } = await find(live, id);
  return {
    ...view,
    data: record.data === undefined ? undefined : await live.data.blobs.get<ValueMap>(record.data),
  };
}

export async function deleteSnapshot(live: StoredStack, id: string): Promise<void> {
  const { view } = await find(live, id);
  if (view.status === 'IN_PROGRESS')
    throw new Refusal('not-supported', 'A snapshot cannot be deleted while it is being taken');
  await live.data.changeSnapshot(id, () => undefined);
}

async function restorable(
  live: StoredStack,
  id: string,
): Promise<{ definition: BlobRef; destination: Destination & { seed: Seed } }> {
  const { blobs } = live.data;
  const { definition, data, ownedThrough = 0 } = (await find(live, id)).record;
  if (definition === undefined || data === undefined)
    throw new Refusal('not-supported', 'Only a complete snapshot can be restored');
  const latest = await afterRefresh(live.host, live.stack.id);
  await checkReachable(live.host, latest);
  checkUpdatable(latest);
  checkAtRest(latest);
  const stored = await OpenDefinition.load(blobs, definition);
  await stored.loadTemplate();
  const seed = seedFrom(await blobs.get<ValueMap>(data));
  return {
    definition,
    destination: {
      spec: stored.spec,
      submission: await stored.submitted(),
      seed,
      back: { operation: ownedThrough },
    },
  };
}

export async function planRestore(live: StoredStack, id: string): Promise<PlanView> {
  const { destination } = await restorable(live, id);
  const { host, definition } = live;
  const { view } = await planChange(host, destination, live);
  return (await Policies.of(host, definition.identifier)).reviewed(view);
}

export async function restoreSnapshot(live: StoredStack, id: string, approval?: string): Promise<void> {
  const { definition, destination } = await restorable(live, id);
  const approved = approval === undefined ? undefined : readApproval(approval, live, destination);
  const reviewed = await reviewRequest(live.host, destination, live.definition.identifier, {
    before: live,
    isReviewed: true,
  });
  const decisions = approved ?? reviewed;
  const description = shortDescription(destination.spec.template.description);
  const order = {
    action: 'RESTORE',
    seed: await live.data.blobs.put(destination.seed),
    approved: (await storeDecisions(live.data, decisions)).approved,
  } as const;
  await beginOperation(live.host, live.stack.id, (before) => {
    if (!before || before.parent) return undefined;
    checkUpdatable(before);
    checkAtRest(before);
    if (decisions) checkIsCurrent(decisions, before);
    return {
      stack: {
        ...before,
        definition,
        description,
        vacant: undefined,
        retained: retainedByAny(before, destination.spec.environment),
      },
      order: {
        ...order,
        undoes: before.definition,
        ownedThrough: ownedAt(before, destination.back?.operation),
        fallback: fallbackOf(before),
        rollsBack: !before.disableRollback,
      },
    };
  });
}
