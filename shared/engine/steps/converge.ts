// Brings one resource into line with the definition.
import pMap from 'p-map';
import { isNested } from '../../definition/resource-plugin.ts';
import type { RestrictedAction } from '../../environment/environment.ts';
import { unionOf } from '../../plan/cleanup.ts';
import { isMadeByRestores, type Change, type Occasion } from '../../plan/decide.ts';
import { areKnown } from '../../check/inputs.ts';
import { PARALLEL_CALLS } from '../../store/definitions.ts';
import type { Instance } from '../../state/records.ts';
import { identical } from '../../values/values.ts';
import { isRealUpdate, restrictionOn, survivorFor } from '../live/obstacles.ts';
import { UNDECLARED_READ } from '../live/outputs.ts';
import { changeFor, checked, dependenciesIn, wantedOf } from '../live/wanted.ts';
import {
  checkMayDestroyParts,
  checkMayReplace,
  isHeldRollback,
  mayReplace,
  undoesEpoch,
} from '../planner/gate.ts';
import { instancesOf, retire } from '../runtime/resource-records.ts';
import { carryOn, drain, perform } from './actions.ts';
import { create, CREATED, type Aim } from './create.ts';
import { atHook } from './hooks.ts';
import { INSPECTED, inspectIfInDoubt } from './inspect.ts';
import { Failed } from './interruptions.ts';
import { nextStage, seedEntryOf, standingBefore, takeTurn } from './stages.ts';
import { changeNesting, setStatus, type Work } from './work.ts';
import { partsAdded, partsDestroyed, SINCE_SNAPSHOT } from '../../plan/destruction.ts';
import { restoreOccasion } from '../live/seeds.ts';

const [UPDATED, KEPT, RESTORED] = ['updated', 'kept', 'restored'];

export async function converge(work: Work): Promise<void> {
  const { hold, operation } = work;
  for (const { key, pending } of instancesOf(hold.record))
    if (pending?.operation === operation.number && pending.milestone !== INSPECTED) await carryOn(work, key);
  if (![CREATED, UPDATED, KEPT].some((milestone) => hold.hasPassed(milestone)))
    await bringIntoLine(work, await aimOf(work));
  if (operation.action !== 'ADOPT' && !hold.hasPassed(RESTORED)) await restore(work);
  if (hold.hasPassed(CREATED)) await atHook(work, 'post-create');
  if (hold.hasPassed(UPDATED)) await atHook(work, 'post-update');
}

async function aimOf({ live, node }: Work): Promise<Aim> {
  const { references, requires: names } = await checked(live, (diagnostics) =>
    dependenciesIn(live, node.resource, diagnostics),
  );
  const requirement = async (name: string) => ({ name, instance: (await live.instance(name))?.key });
  const requires = await pMap(names, requirement, { concurrency: PARALLEL_CALLS });
  await live.provideAll(references);
  const wanted = await wantedOf(live, node.resource);
  const { inputs } = wanted;
  if (!areKnown(inputs)) throw new Error(UNDECLARED_READ);
  return { ...wanted, inputs, requires };
}

async function bringIntoLine(work: Work, aim: Aim): Promise<void> {
  const { hold, live, operation } = work;
  const left = hold.record.current;
  if (left?.pending && !left.nested && left.pending.operation !== operation.number) {
    const { properties } = left.pending.inputs ?? left.inputs;
    const isSame =
      left.pending.verb === 'delete' ||
      (left.implementation === aim.plugin.type && identical(properties, aim.inputs.properties));
    await drain(work, left.key, isSame ? 'the same' : 'another');
  }
  // Retain is the way out for one that cannot be deleted, and perhaps not read either.
  if (!(hold.record.current?.action === 'DELETE' && aim.inputs.deletionPolicy === 'Retain'))
    await inspectIfInDoubt(work);
  const occasion = await occasionOf(work);
  let change = await changeFor(live, aim, hold.record.current, occasion);
  if (prefersSurvivor(work, aim, change)) change = (await bringBack(work, aim, occasion)) ?? change;
  const { current } = hold.record;
  if (change.kind === 'refuse' && !current) throw new Error(`It cannot be made: ${change.cause}`);
  if (!current || change.kind === 'create') return create(work, aim);
  if (change.kind === 'replace' && (await staysAsItWas(work, aim, current))) return hold.pass(KEPT);
  // A rollback is often asked for to get away from the hook.
  if (
    current.createdIn !== operation.number &&
    (operation.action !== 'ROLLBACK' || (change.kind !== 'record' && change.kind !== 'none'))
  )
    await atHook(work, 'pre-update');
  if (change.kind === 'refuse') throw new Error(`It cannot be updated: ${change.cause}`);
  if (change.kind === 'replace') {
    if (current.createdIn !== operation.number)
      checkAllowed(work, aim, current, 'replace', `, which is needed because ${change.cause}`);
    await checkMayReplace(live, current);
    // The policy that asks for the replacement is the one that the user has in mind.
    const { updateReplacePolicy = current.inputs.updateReplacePolicy } = aim.inputs;
    hold.changeInstance(current.key, (instance) => ({
      ...instance,
      inputs: { ...instance.inputs, updateReplacePolicy },
    }));
    return create(work, aim);
  }
  if (
    change.kind === 'update' &&
    (occasion.entersChild || (await isRealUpdate(live, aim, current, change.properties)))
  )
    return update(work, aim, current);
  const { inputs, requires, resource } = aim;
  hold.changeInstance(current.key, (instance) => ({
    ...instance,
    type: resource.type,
    inputs,
    requires,
    intact: undefined,
    drifted: undefined,
  }));
  if (current.status !== 'COMPLETE' && current.action !== 'DELETE') setStatus(work, current.key, 'COMPLETE');
  hold.pass(KEPT);
}

async function occasionOf(work: Work): Promise<Occasion> {
  const { hold, operation } = work;
  const restoring = operation.action === 'ADOPT' ? {} : restoreOccasion(await seedEntryOf(work));
  const isToUndo = undoesEpoch(operation, hold.record.current?.nested?.before?.epoch);
  return { ...restoring, ...(isToUndo && { entersChild: true }), mendsInPlace: isHeldRollback(operation) };
}

function prefersSurvivor({ hold, operation }: Work, { plugin }: Aim, { kind }: Change): boolean {
  // What a failed restore has made has the same properties as the original, but older data.
  if (isMadeByRestores(plugin) && undoesEpoch(operation, hold.record.current?.createdEpoch)) return true;
  return kind === 'create' || kind === 'replace';
}

/** What was due for a replacement before the failed update is no business of its rollback. */
async function staysAsItWas(
  { live, operation }: Work,
  { plugin, inputs }: Aim,
  current: Instance,
): Promise<boolean> {
  const isSame =
    current.implementation === plugin.type && identical(current.inputs.properties, inputs.properties);
  return operation.inRollback === true && isSame && !(await mayReplace(live, current));
}

async function bringBack({ hold, live }: Work, aim: Aim, occasion: Occasion): Promise<Change | undefined> {
  const found = await survivorFor(live, aim, hold.record.retired, occasion);
  if (!found) return undefined;
  const { survivor, change } = found;
  hold.stage((record) => {
    const { retired } = retire(record);
    return {
      ...record,
      current: retired.find(({ key }) => key === survivor.key),
      retired: retired.filter(({ key }) => key !== survivor.key),
    };
  });
  hold.announce({ ...survivor, reason: 'Taken back into use' });
  return change;
}

/** As in Heat, the refusal is an event, and the resource keeps its status. */
function checkAllowed({ hold }: Work, aim: Aim, current: Instance, action: RestrictedAction, why = ''): void {
  const restriction = restrictionOn(aim, action);
  if (!restriction) return;
  hold.announce({
    ...current,
    action: 'UPDATE',
    status: 'FAILED',
    reason: `${action} is restricted for resource.`,
  });
  throw new Failed(restriction + why);
}

async function update(work: Work, aim: Aim, current: Instance): Promise<void> {
  const { inputs, requires, plugin, resource } = aim;
  const { key } = current;
  const intent = { milestone: UPDATED, inputs, requires };
  if (inputs.externalId !== undefined) return perform(work, key, 'CHECK', { ...intent, verb: 'read' });
  checkAllowed(work, aim, current, 'update');
  const child = (await work.live.child(current))?.stack;
  if (
    child?.action === 'SUSPEND' &&
    child.status === 'COMPLETE' &&
    current.action !== 'SUSPEND' &&
    current.action !== 'RESUME'
  )
    throw new Failed('Its nested stack is suspended. Resume that first');
  const staging = isNested(plugin) ? await nextStage(work, 'update', inputs, current) : undefined;
  if (staging) {
    const before = await standingBefore(work, current);
    takeTurn(work, current, staging.state);
    const { surroundings } = staging.stage;
    changeNesting(work, key, ({ leftovers }) => ({
      before,
      leftovers: { requires: unionOf(current.requires, leftovers?.requires), surroundings },
    }));
  }
  await checkMayDestroyParts(work.live, current, partsDestroyed(current, plugin, inputs) ?? []);
  const parts = partsAdded(current, plugin, inputs);
  const added = parts.length > 0 ? { epoch: work.operation.epoch, parts } : undefined;
  work.hold.changeInstance(key, (instance) => ({ ...instance, type: resource.type, added }));
  await perform(work, key, 'UPDATE', {
    ...intent,
    verb: 'update',
    stage: staging?.stage,
    progress: staging?.progress,
  });
}

async function restore(work: Work): Promise<void> {
  const { current } = work.hold.record;
  const snapshot = (await seedEntryOf(work))?.snapshot;
  if (!current || current.nested || snapshot === undefined) return;
  const plugin = work.host.pluginOf(current);
  if (!isNested(plugin) && plugin.restore) await checkMayDestroyParts(work.live, current, [SINCE_SNAPSHOT]);
  await perform(work, current.key, 'RESTORE', { verb: 'restore', milestone: RESTORED, snapshot });
}
