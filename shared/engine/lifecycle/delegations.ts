// Whose rights work is done with, on a host that acts for its callers. An operation has those of whoever began it.
// What a signal sets off has those of whoever gave the stack its definition, so that nobody's template runs with
// the rights of another who has only checked or resumed it.
import pMap from 'p-map';
import { Refusal } from '../../protocol/refusal.ts';
import type { StackRecord } from '../../state/stack.ts';
import type { DelegationRecord } from '../../store/delegations.ts';
import type { TreeKey } from '../../store/store-ports.ts';
import { isUuid } from '../../values/uuid.ts';
import type { Grant } from '../runtime/callers.ts';
import type { Host } from '../runtime/host.ts';
import { stacksWithIds } from './children.ts';

const TREES_AT_A_TIME = 4;

/** Gives the ID of the delegation for an operation on that tree. */
export type Delegate = (stack: TreeKey & Pick<StackRecord, 'delegation'>) => Promise<string | undefined>;

/** `record` stores an operation. A request's caller is asked for a grant only if one is wanted, and only once. */
export async function delegating<T>(host: Host, record: (delegate: Delegate) => Promise<T>): Promise<T> {
  const { store, principal } = host;
  const caller = principal?.caller;
  if (principal && !caller) return record(async () => principal.delegation);
  if (!caller)
    return record(async ({ rootId, wrappedKey, delegation }) => {
      // The host's owner is at work on a caller's stack, and may leave it with no need of the grant.
      if (delegation !== undefined)
        await store.delegations.unsettle({ id: store.ids.uuid(), rootId, wrappedKey, lease: host.lease() });
      return undefined;
    });
  let made: DelegationRecord | undefined;
  try {
    return await record(async ({ rootId, wrappedKey }) => {
      if (made) return made.id;
      made = { id: store.ids.uuid(), rootId, wrappedKey };
      await store.delegations.add({ ...made, lease: host.lease() });
      await store.flush();
      const grant = await caller.delegate(made.id);
      made = { ...made, sealed: await (await store.blobsOf(made)).wrap(grant) };
      await store.delegations.put({ ...made, lease: host.lease() });
      return made.id;
    });
  } finally {
    // If this is lost, the lease runs out.
    if (made) await store.delegations.put(made).catch(() => undefined);
  }
}

async function grantIn({ store }: Host, record: DelegationRecord | undefined): Promise<Grant | undefined> {
  return record?.sealed === undefined ? undefined : (await store.blobsOf(record)).unwrap(record.sealed);
}

async function grantOf(host: Host, rootId: string, id: string | undefined): Promise<Grant | undefined> {
  return id === undefined ? undefined : grantIn(host, await host.store.delegations.get({ rootId, id }));
}

async function topOf({ store }: Host, stack: StackRecord): Promise<StackRecord | undefined> {
  return stack.parent ? store.stack(stack.rootId) : stack;
}

/** The host for work that has no caller: a stack's operation, or what comes to one of its URLs. */
export async function hostFor(host: Host, stackId: string, work: 'operation' | 'signal'): Promise<Host> {
  const { delegations, projectClouds } = host.options;
  const stack = (delegations ?? projectClouds) && isUuid(stackId) && (await host.store.stack(stackId));
  if (!stack) return host;
  const { delegation } = (work === 'operation' ? stack.operation : await topOf(host, stack)) ?? {};
  if (!delegations || delegation === undefined) return host.inProject(stack.project);
  const grant = await grantOf(host, stack.rootId, delegation);
  return host.actingFor({ clouds: grant === undefined ? new Map() : delegations.connect(grant), delegation });
}

/** For a request that begins no operation, but has an effect on work that is done with another's rights. */
export async function checkMaySteer(host: Host, stackId: string): Promise<void> {
  const caller = host.principal?.caller;
  const stack = caller && (await host.store.stack(stackId));
  if (!stack) return;
  const top = (await topOf(host, stack)) ?? stack;
  const running = [top, stack].map(({ operation }) => (operation.ended ? undefined : operation.delegation));
  for (const id of new Set([top.delegation, ...running])) {
    const grant = await grantOf(host, stack.rootId, id);
    const lacks = grant && caller.lacks(grant);
    if (lacks)
      throw new Refusal(
        'forbidden',
        `The stack "${top.name}" is worked on with ${lacks}. Update it first, and it will have your rights`,
      );
  }
}

/** Revokes the grants that nothing needs any more. Whatever fails or is cut short is done by the next call. */
export async function revokeSpent(host: Host): Promise<void> {
  const unsettled = await host.store.delegations.unsettled();
  const attend = async (rootId: string): Promise<void> => {
    const stored = await revokeSpentIn(host, rootId);
    for (const one of stored ? unsettled : [])
      if (one.rootId === rootId && (stored?.has(one.id) || !isInRequest(host, one)))
        await host.store.delegations.settle(one);
  };
  await pMap(new Set(unsettled.map(({ rootId }) => rootId)), attend, {
    concurrency: TREES_AT_A_TIME,
    stopOnError: false,
  });
}

function isInRequest(host: Host, { lease }: DelegationRecord): boolean {
  return lease !== undefined && host.isLive(lease);
}

/** Gives the IDs that it has seen to, unless the tree is busy: a step that was superseded may still be at work. */
async function revokeSpentIn(host: Host, rootId: string): Promise<ReadonlySet<string> | undefined> {
  const { store, options } = host;
  // Before the stacks, so that the operation of each of these is seen.
  const records = await store.delegations.of(rootId);
  const top = await store.stack(rootId);
  const isRunning = ({ operation }: StackRecord): boolean => !operation.ended;
  if (records.some((one) => isInRequest(host, one)) || (top && isRunning(top))) return undefined;
  if ((await stacksWithIds(host, await store.trees.members(rootId))).some(isRunning)) return undefined;
  await store.flush();
  const kept = top?.deletedAt === undefined ? top?.delegation : undefined;
  for (const record of records.filter(({ id }) => id !== kept)) {
    await options.delegations?.revoke(record.id, await grantIn(host, record));
    await store.delegations.delete(record);
  }
  return new Set(records.map(({ id }) => id));
}
