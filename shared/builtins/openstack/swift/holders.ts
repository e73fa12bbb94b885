// Making a container that exists succeeds, so several resources can stand for one. This says which may delete it.
import type { Collection } from '../../../plugin.ts';
import { stored } from '../../common/types/actions.ts';
import type { Job } from '../rest/job.ts';
import { pathOf, SWIFT } from '../objects/store.ts';

interface Holder {
  readonly token: string;
  readonly stack: string;
  readonly resource: string;
}

/** Oldest first. One that was retained stays listed, since no action tells of that. */
function holdersOf({ context }: Job<unknown>): Collection<readonly Holder[]> {
  return context.collection('calor openstack containers');
}

async function keyOf({ cloud }: Job<unknown>, container: string): Promise<string> {
  return (await cloud.endpoint(SWIFT)) + pathOf(container);
}

/** No other stack holds a container that `isNew`. An adopt takes the place of the holder in its archive. */
export async function hold(job: Job<unknown>, container: string, isNew = false): Promise<void> {
  const { token, stack, name, replacedStates = [] } = job.context;
  const own = { token, stack: String(stack.identifier.id), resource: name };
  const replaced = replacedStates.map((state) => stored<{ holder: string }>(state).holder);
  const isPast = (one: Holder): boolean =>
    !replaced.includes(one.token) &&
    (one.token === job.state['holder'] || (one.stack === own.stack ? one.resource === name : isNew));
  await holdersOf(job).change(await keyOf(job, container), (all = []) => [
    ...all.filter((one) => !isPast(one)),
    own,
  ]);
  job.state['holder'] = token;
}

/** Whether it must stay: a later resource has taken it over, or a rollback is giving it back to an earlier one. */
export async function isLeftToAnother(job: Job<unknown>): Promise<boolean> {
  const { stack } = job.context;
  const isOwn = ({ token }: Holder): boolean => token === job.state['holder'];
  const isNeededBy = (all: readonly Holder[]): boolean =>
    all.some(
      (one, index) =>
        !isOwn(one) &&
        (index > all.findIndex(isOwn) ||
          (one.stack === String(stack.identifier.id) && stack.hasResource(one.resource))),
    );
  const left = await holdersOf(job).change(await keyOf(job, job.id), (all) =>
    all && isNeededBy(all) ? all.filter((one) => !isOwn(one)) : all,
  );
  return left !== undefined && !left.some(isOwn);
}

/** The ID of another stack that has it, or has retained it. */
export async function otherStack(job: Job<unknown>): Promise<string | undefined> {
  const all = await holdersOf(job).get(await keyOf(job, job.id));
  return all?.find(({ stack }) => stack !== String(job.context.stack.identifier.id))?.stack;
}

/** Once the container is gone. */
export async function forgetHolders(job: Job<unknown>): Promise<void> {
  await holdersOf(job).change(await keyOf(job, job.id), () => undefined);
}
