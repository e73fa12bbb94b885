import type { Stabilization } from '../../definition/extension.ts';
import type { Instance } from '../../state/resource.ts';
import { LiveStack } from './live-stack.ts';

/** What the instance's pending create or update goes on to, once its plugin is done. */
export function stabilizationOf(
  { tree, definition }: LiveStack,
  instance: Instance,
): Stabilization | undefined {
  const { verb, inputs } = instance.pending ?? {};
  if (definition.location.simulated || !(verb === 'create' || (verb === 'update' && inputs)))
    return undefined;
  const wanted = verb === 'update' ? inputs : undefined;
  return tree.plugins.extensions.map((one) => one.stabilization?.(instance, wanted)).find(Boolean);
}
