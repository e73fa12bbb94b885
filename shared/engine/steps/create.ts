// Makes a new instance of a resource: afresh, as a replacement, or by taking over one that exists.
import type { Inputs } from '../../definition/inputs.ts';
import { isNested } from '../../definition/resource-plugin.ts';
import { isOnlyState } from '../../plan/decide.ts';
import type { Requirement } from '../../state/resource.ts';
import { inTheWay } from '../live/obstacles.ts';
import { offerFor } from '../live/offers.ts';
import { restoreDemands } from '../live/seeds.ts';
import type { Wanted } from '../live/wanted.ts';
import { perform } from './actions.ts';
import { atHook } from './hooks.ts';
import { deleteInstance, policyOf } from './remove.ts';
import { nextStage, seedEntryOf } from './stages.ts';
import { reserveForTaking } from './taking.ts';
import { addInstance, newSignalToken, type Work } from './work.ts';

export const CREATED = 'created';

/** What the definition asks of a resource, with every value known. */
export interface Resolved extends Wanted {
  readonly inputs: Inputs;
  readonly requires: readonly Requirement[];
}

function factsOf(
  { host, live }: Work,
  { plugin, inputs, requires, resource }: Resolved,
): Parameters<typeof addInstance>[1] {
  const { location } = live.definition;
  const { simulated } = location;
  const cloud = simulated ? undefined : live.tree.plugins.cloudOf(plugin);
  const place = cloud ? host.clouds.placeIn(location, cloud, live.stack.project) : undefined;
  const signalToken = plugin.signal || 'serve' in plugin ? newSignalToken(host) : undefined;
  return {
    type: resource.type,
    implementation: plugin.type,
    inputs,
    requires,
    signalToken,
    place,
    simulated,
  };
}

/** Takes in the resource that the environment offers, if any. What differs is then updated, as drift is. */
export async function takeIn(work: Work, resolved: Resolved): Promise<void> {
  const { live, claimed, operation } = work;
  if (operation.action === 'ADOPT' || operation.action === 'RESTORE') return;
  const offer = await offerFor(live, resolved, claimed.record);
  if (offer?.refusal !== undefined) throw new Error(offer.refusal);
  if (!offer) return;
  await atHook(work, 'pre-create');
  await reserveForTaking(work, resolved.plugin.type, offer.id);
  const key = addInstance(work, {
    ...factsOf(work, resolved),
    physicalId: offer.id,
    drifted: offer.instance?.drifted,
    imported: true,
  });
  await perform(work, key, 'ADOPT', { verb: 'adopt', milestone: 'taken in' });
}

export async function create(work: Work, resolved: Resolved): Promise<void> {
  const { host, live, node, operation } = work;
  const { ids } = host.store;
  const { plugin, inputs, resource } = resolved;
  await atHook(work, 'pre-create');
  await makeRoom(work, resolved);
  const facts = factsOf(work, resolved);
  if (inputs.externalId !== undefined) {
    const key = addInstance(work, { ...facts, physicalId: inputs.externalId });
    return perform(work, key, 'CHECK', { verb: 'read', milestone: CREATED });
  }
  const isAdopting = operation.action === 'ADOPT';
  const saved = await seedEntryOf(work);
  // Restored data may need the password that it had.
  const comesBack =
    isOnlyState(plugin) && saved?.type === resource.type && restoreDemands(saved).savedId !== undefined;
  const entry = isAdopting || comesBack ? saved : undefined;
  // The next update makes it.
  if (isAdopting && entry?.unfinished === 'absent') return work.claimed.pass(CREATED);
  if (isAdopting && (entry?.implementation ?? plugin.type) !== plugin.type)
    throw new Error(`The data to adopt has a resource of the type ${entry?.implementation} for it`);
  if (isAdopting && (isNested(plugin) ? entry?.nested : entry?.physicalId) === undefined) {
    throw new Error(`The data to adopt has no ${isNested(plugin) ? 'resources' : 'resource_id'} for it`);
  }
  const [action, verb] = [isAdopting ? 'ADOPT' : 'CREATE', entry ? 'adopt' : 'create'] as const;
  if (!isNested(plugin)) {
    const { physicalId, state, properties = inputs.properties, unfinished } = entry ?? {};
    // Only what can be read can be taken in.
    if (isAdopting && physicalId !== undefined && plugin.read)
      await reserveForTaking(work, plugin.type, physicalId);
    const unhealthy = unfinished === 'partial' || undefined;
    const key = addInstance(work, {
      ...facts,
      inputs: { ...inputs, properties },
      physicalId,
      state,
      unhealthy,
    });
    return perform(work, key, action, { verb, milestone: CREATED, snapshot: saved?.snapshot });
  }
  const { stage, progress, state } = await nextStage(work, 'create', inputs, undefined);
  const nested = {
    name: entry?.stackName ?? `${live.stack.name}-${node.resource}-${ids.hex(6)}`,
    orderNumber: 1,
    orderedIn: operation.epoch,
  };
  const key = addInstance(work, { ...facts, physicalId: ids.uuid(), nested, state });
  await perform(work, key, action, { verb, milestone: CREATED, stage, progress });
}

/** Deletes the instances that must go before the new one can be made, or refuses to. */
async function makeRoom(work: Work, resolved: Resolved): Promise<void> {
  const { instances, refusal } = inTheWay(resolved, work.claimed.record);
  if (refusal) throw new Error(refusal);
  // Letting go of one makes no room, and a rollback may yet want it.
  for (const { key, action } of instances.filter(
    (instance) => instance.pending || policyOf(work, instance) !== 'Retain',
  )) {
    if (action !== 'DELETE') await atHook(work, 'pre-delete');
    await deleteInstance(work, key);
    await atHook(work, 'post-delete');
    work.claimed.changeInstance(key, () => undefined);
  }
}
