// CreationPolicy and UpdatePolicy add a sequel to a plugin's create or update: once the plugin is done, the
// same action goes on, waiting for signals or replacing instances.
import { Properties } from '../../../definition/properties.ts';
import type {
  ActionContext,
  Finished,
  Outcome,
  ResourcePlugin,
  UpdateContext,
} from '../../../definition/resource-plugin.ts';
import { quorumOf, rollingOf, type Quorum } from './policies.ts';
import { stored, waitUntil } from '../../common/types/actions.ts';
import { signalsIn, type Signal } from '../../common/waiting/signals.ts';
import type { Instance } from '../../../state/records.ts';
import { INSTANCE, LAUNCH_PROPERTIES, SCALING_GROUP } from '../format/policies.ts';
import { identical, type Json, type ValueMap } from '../../../values/values.ts';
import { fromText } from '../../../engine/live/contexts.ts';
import type { Work } from '../../../engine/steps/work.ts';
import { RollingUpdate } from './rolling-update.ts';

const SEQUEL = 'calor:sequel';
const SIZES = ['MinSize', 'MaxSize', 'DesiredCapacity'];

interface Sequel {
  readonly awaitsSignals: boolean;
  /** `context.progress` is the sequel's own, and null at first. */
  advance(context: ActionContext, signals: readonly Signal[]): Outcome | Promise<Outcome>;
  cancel?(context: ActionContext): Promise<void>;
}

/** Goes by when signals arrived, so that the verdict is the same however late it is asked for. */
function judge(
  { count, needed, seconds }: Quorum,
  { progress, now }: ActionContext,
  signals: readonly Signal[],
): Outcome {
  const deadline = typeof progress === 'number' ? progress : now + seconds * 1000;
  const inTime = signals.filter(({ at }) => at <= deadline).sort((a, b) => a.at - b.at);
  const counted = inTime.slice(0, count);
  const failed = counted.filter(({ status }) => status === 'FAILURE').map(({ id }) => id);
  const successes = counted.length - failed.length;
  if (failed.length > count - needed) throw new Error(`Received a FAILURE signal from ${failed.join(', ')}`);
  const isOver = counted.length === count || now >= deadline;
  if (isOver && successes >= needed) return { done: true };
  const soFar = `${successes} of ${count} received`;
  if (isOver)
    throw new Error(`Its CreationPolicy timed out after ${seconds} seconds of waiting for signals: ${soFar}`);
  return { ...waitUntil(deadline, now), progress: deadline, reason: `Waiting for signals: ${soFar}` };
}

/** What follows the instance's pending action. */
export function sequelOf({
  implementation,
  inputs,
  drifted,
  attempted,
  pending,
}: Instance): Sequel | undefined {
  const quorum = pending?.verb === 'create' ? quorumOf(implementation, inputs) : undefined;
  if (quorum) {
    // The instance that it replaces may still be running, and knows the same URL.
    const isFromAnother = (id: string, own: string | undefined): boolean =>
      implementation === INSTANCE && /^i-[\da-f]+$/.test(id) && id !== own;
    return {
      awaitsSignals: true,
      advance: (context, signals) =>
        judge(
          quorum,
          context,
          signals.filter(({ id }) => !isFromAnother(id, context.physicalId)),
        ),
    };
  }
  const rolling = pending?.verb === 'update' && pending.inputs && rollingOf(implementation, pending.inputs);
  if (!rolling) return undefined;
  const changed = differing(LAUNCH_PROPERTIES, drifted ?? inputs.properties, pending.inputs.properties);
  if (changed.length === 0) return undefined;
  // An instance shows its launch template or configuration, and nothing else of how it was launched.
  const resumes = attempted !== undefined && changed.every((name) => name.startsWith('Launch'));
  return new RollingUpdate(rolling, resumes);
}

function differing(names: readonly string[], before: ValueMap, after: ValueMap): string[] {
  return names.filter((name) => !identical(before.get(name) ?? null, after.get(name) ?? null));
}

/** What a read of a group found, as its UpdatePolicy sees it. */
function groupDrift(
  { inputs, drifted, attempted }: Instance,
  found: Finished['drift'] = {},
): Finished['drift'] {
  const { properties } = inputs;
  const scheduled = new Properties(inputs.updatePolicy).section('AutoScalingScheduledAction');
  const tried = differing(SIZES, properties, attempted ?? properties);
  const isIgnored = (name: string): boolean =>
    SIZES.includes(name) &&
    !tried.includes(name) &&
    scheduled.boolean('IgnoreUnmodifiedGroupSizeProperties') === true;
  // A group that took a failed update has instances of both kinds. As unset, it differs from either template.
  const halfRolled = differing(
    attempted ? LAUNCH_PROPERTIES : [],
    drifted ?? properties,
    attempted ?? properties,
  ).filter((name) => name in found || (properties.has(name) && drifted?.has(name) === false));
  return Object.fromEntries([
    ...Object.entries(found).filter(([name]) => !isIgnored(name)),
    ...halfRolled.map((name) => [name, null] as const),
  ]);
}

function withGroupDrift(instance: Instance, plugin: ResourcePlugin): ResourcePlugin {
  const read = plugin.read?.bind(plugin);
  if (!read) return plugin;
  return {
    ...plugin,
    async read(context) {
      const outcome = await read(context);
      return outcome.done ? { ...outcome, drift: groupDrift(instance, outcome.drift) } : outcome;
    },
  };
}

function sequelProgress(progress: Json | undefined): Json | undefined {
  return stored<{ [SEQUEL]: Json }>(progress)[SEQUEL];
}

/** The plugin, with the sequel of the instance's pending action. A simulated stack takes every sequel as given. */
export function withSequel({ claimed, live }: Work, key: string, plugin: ResourcePlugin): ResourcePlugin {
  if (live.definition.location.simulated) return plugin;
  const sequel = sequelOf(claimed.instance(key));
  if (!sequel) return plugin.type === SCALING_GROUP ? withGroupDrift(claimed.instance(key), plugin) : plugin;
  const act = async (
    context: ActionContext,
    own: () => Outcome | Promise<Outcome> | undefined,
  ): Promise<Outcome> => {
    const progress = sequelProgress(context.progress);
    if (progress === undefined) {
      const outcome = (await own()) ?? { done: true };
      // What the plugin found is stored before the sequel can fail.
      return outcome.done ? { ...outcome, done: false, progress: { [SEQUEL]: null }, seconds: 0 } : outcome;
    }
    const signals = signalsIn(fromText(claimed.instance(key).pending?.signals));
    const outcome = await sequel.advance({ ...context, progress }, signals);
    return outcome.done ? outcome : { ...outcome, progress: { [SEQUEL]: outcome.progress } };
  };
  return {
    ...plugin,
    create: (context) => act(context, () => plugin.create(context)),
    update: (context: UpdateContext) => act(context, () => plugin.update?.(context)),
    get cancel() {
      const progress = sequelProgress(fromText(claimed.instance(key).pending?.progress));
      if (progress === undefined) return plugin.cancel?.bind(plugin);
      return async (context: ActionContext) => sequel.cancel?.({ ...context, progress });
    },
  };
}
