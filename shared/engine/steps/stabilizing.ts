// Once a plugin is done, an extension may have the same action go on, as for signals from a server.
import type { ActionContext, Outcome, ResourcePlugin } from '../../definition/resource-plugin.ts';
import { flagOf } from '../../values/thrown.ts';
import type { Json } from '../../values/values.ts';
import { fromText } from '../live/contexts.ts';
import { stabilizationOf } from '../live/stabilization.ts';
import type { Work } from './work.ts';

/** Wraps the progress of that second part. */
const STABILIZING = 'calor:stabilizing';

function ownProgress(progress: Json | undefined): Json | undefined {
  return flagOf(progress, STABILIZING) as Json | undefined;
}

export function withStabilization(
  { claimed, live }: Work,
  key: string,
  plugin: ResourcePlugin,
): ResourcePlugin {
  const stabilization = stabilizationOf(live, claimed.instance(key));
  if (!stabilization) return plugin;
  const act = async (
    context: ActionContext,
    own: () => Outcome | Promise<Outcome> | undefined,
  ): Promise<Outcome> => {
    const progress = ownProgress(context.progress);
    if (progress === undefined) {
      const outcome = (await own()) ?? { done: true };
      // What the plugin found is stored before the rest can fail.
      return outcome.done
        ? { ...outcome, done: false, progress: { [STABILIZING]: null }, seconds: 0 }
        : outcome;
    }
    const outcome = await stabilization.advance(
      { ...context, progress },
      fromText(claimed.instance(key).pending?.signals),
    );
    return outcome.done ? outcome : { ...outcome, progress: { [STABILIZING]: outcome.progress } };
  };
  return {
    ...plugin,
    create: (context) => act(context, () => plugin.create(context)),
    update: (context) => act(context, () => plugin.update?.(context)),
    get cancel() {
      const progress = ownProgress(fromText(claimed.instance(key).pending?.progress));
      if (progress === undefined) return plugin.cancel?.bind(plugin);
      return async (context: ActionContext) => stabilization.cancel?.({ ...context, progress });
    },
  };
}
