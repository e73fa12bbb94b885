// A new top stack is stored first, and exists once it has its name. Its request may die in between.
import type { StackRecord } from '../../state/stack.ts';
import type { Host } from '../runtime/host.ts';
import { standsAs, transition } from './transition.ts';

/** Gives the stack to start. It is forgotten if the name is another's, or the sweep has given it up. */
export async function takeName(host: Host, recorded: StackRecord): Promise<StackRecord | undefined> {
  const { store } = host;
  if (await store.claimName(recorded)) {
    // A sweep that saw no name may be about to discard the stack: one of the two writes must lose.
    const named = { attempt: store.ids.hex(6), lease: host.lease() };
    if (await transition(host, recorded, { control: named }))
      return { ...recorded, operation: { ...recorded.operation, ...named } };
    const latest = await store.stack(recorded.id);
    if (latest) return latest.operation.number === 1 ? latest : recorded;
  }
  await discard(host, recorded);
  return undefined;
}

export async function isNameless({ store }: Host, stack: StackRecord): Promise<boolean> {
  const { id, project, name, parent, operation } = stack;
  return !parent && operation.number === 1 && (await store.idOfName(project, name)) !== id;
}

/**
 * Forgets a stack that was seen with no name, unless it has moved on since. Its request may yet send a write again,
 * and bring back the stack or take the name, so the marker stays until the sweep finds it stale.
 */
export async function discard({ store }: Host, seen: StackRecord): Promise<void> {
  // Its first task may have been spent while it looked busy.
  await store.trees.tidyLater(seen.id);
  await store.changeStack(seen.id, (latest) =>
    latest && standsAs(seen.operation, latest.operation) ? undefined : latest,
  );
}
