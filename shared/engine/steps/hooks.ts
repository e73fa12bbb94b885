import type { Hook } from '../../environment/environment.ts';
import { controlsFor } from '../../environment/registry.ts';
import { notCreated } from '../runtime/resource-records.ts';
import { Paused, Skipped } from './interruptions.ts';
import type { Work } from './work.ts';

/** Clearing a hook wakes the step, so this only bounds the cost of a wake-up that is lost. */
const HOOK_SECONDS = 600;

/** Pauses until a user clears the hook, if the environment sets it. */
export async function atHook({ live, claimed, node, operation }: Work, hook: Hook): Promise<void> {
  const { definition } = live;
  if (
    claimed.hasPassed(hook) ||
    !controlsFor(definition.environment.registry, node.resource).hooks.includes(hook)
  )
    return;
  if (operation.stop) throw new Skipped();
  if (claimed.claim.hook !== hook) {
    const instance = node.instance === undefined ? claimed.record.current : claimed.instance(node.instance);
    const type =
      instance?.type ?? (await live.resolve(() => definition.resourceDefinition(node.resource).type));
    const reason = `${hook.replace(/\w+-/, '').toUpperCase()} paused until Hook ${hook} is cleared`;
    claimed.changeClaim(() => ({ hook }));
    claimed.announce(instance ?? notCreated(type), reason, { name: hook, cleared: false });
  }
  throw new Paused(HOOK_SECONDS);
}
