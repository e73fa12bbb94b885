// The plan of a nested stack.
import { childSpec } from '../../check/child.ts';
import { ifKnown } from '../../definition/interruptions.ts';
import { Properties } from '../../definition/properties.ts';
import {
  isNested,
  type ChildContext,
  type ChildStack,
  type NestedPlugin,
} from '../../definition/resource-plugin.ts';
import type { Instance } from '../../state/resource.ts';
import type { RandomBytes } from '../../store/ports.ts';
import { Diagnostics } from '../../values/diagnostics.ts';
import { EMPTY_MAP, UNKNOWN, type Json } from '../../values/values.ts';
import { fromText } from '../live/contexts.ts';
import { membersOf, sparesOf } from '../live/members.ts';
import { seededMembers } from '../live/seeds.ts';
import type { Wanted } from '../live/wanted.ts';
import { planStack, type ChildPlan, type Entry, type Planning, type StackPlan } from './stack-plan.ts';

/** `undefined` if what it will hold is not known yet. */
export async function planChild(
  planning: Planning,
  parent: StackPlan,
  { change, instance }: Entry,
  wanted: Wanted,
): Promise<ChildPlan | undefined> {
  const { host } = planning;
  const { live } = parent;
  const { plugin, resource } = wanted;
  if (!isNested(plugin)) return undefined;
  const kept = change.kind === 'update' ? instance : undefined;
  const before = kept && (await live.child(kept));
  let hasRandomNames = false;
  const random: RandomBytes = (length) => {
    hasRandomNames = true;
    return host.random(length);
  };
  const saved = parent.seed?.get(resource.name);
  const members = saved?.nested ? seededMembers(saved.nested) : await membersOf(before);
  const state = fromText((saved?.nested ? saved : kept)?.state);
  const world = { now: host.clock.now(), random, spares: await sparesOf(before) };
  const stage = ifKnown(() => lastStage(plugin, wanted, kept, { members, state }, world));
  const spec =
    stage &&
    new Diagnostics().attempt(() => ifKnown(() => childSpec(live.tree, wanted, stage, new Diagnostics())));
  if (!spec || stage.settings === UNKNOWN) return undefined;
  const identifier = before?.definition.identifier ?? {
    project: parent.identifier.project,
    name: UNKNOWN,
    id: UNKNOWN,
  };
  const plan = await planStack(planning, {
    spec,
    identifier,
    before,
    parent,
    seed: saved?.nested,
    path: [...parent.path, resource.name],
  });
  if (kept) live.forgetChild(kept);
  return { plan, state: stage.state, hasRandomNames };
}

/** Plays a nested type's stages through, as if each had succeeded. */
function lastStage(
  plugin: NestedPlugin,
  { resource, stack, inputs }: Wanted,
  instance: Instance | undefined,
  first: Pick<ChildContext, 'members' | 'state'>,
  world: Pick<ChildContext, 'now' | 'random' | 'spares'>,
): ChildStack | undefined {
  let { members, state } = first;
  let progress: Json | undefined;
  for (let stages = 0; stages <= first.members.length + members.length; stages++) {
    const child = plugin.child({
      ...world,
      name: resource.name,
      stack,
      purpose: instance ? 'update' : 'create',
      properties: new Properties(inputs.properties),
      previous: instance && new Properties(instance.inputs.properties),
      // Batches change when members are made, not which.
      updatePolicy: new Properties(EMPTY_MAP),
      state,
      progress,
      members,
    });
    state = child.state ?? state;
    if (!child.next || !('members' in child.template)) return { ...child, state };
    progress = child.next.progress;
    // A batch that is not the last deletes what it does not want.
    world = { ...world, spares: [] };
    members = [...child.template.members].map(([name, definition]) => ({
      name,
      definition,
      action: 'UPDATE',
      status: 'COMPLETE',
      referenceId: null,
      physicalId: undefined,
      createdAt: undefined,
    }));
  }
  // A value that is not known yet never counts as applied, so a rolling update to one does not end.
  return undefined;
}
