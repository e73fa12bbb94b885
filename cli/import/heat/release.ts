// Has Heat let go of an imported stack. A nested stack outlives a parent that retains it, and a group cannot pass
// a policy on to its members, so each stack of the tree is updated and deleted on its own.
import pMap from 'p-map';
import { unlessMissing } from '../../../shared/builtins/openstack/client/errors.ts';
import { imageOf, type Server } from '../../../shared/builtins/openstack/nova/servers.ts';
import { idOf, show } from '../../../shared/builtins/openstack/rest/items.ts';
import * as kinds from '../../../shared/builtins/openstack/rest/kinds.ts';
import type { Setup } from '../../../shared/check/submission.ts';
import { someOf } from '../../../shared/values/text.ts';
import { member } from '../../common/replies.ts';
import type { Session } from '../../common/session.ts';
import { note } from '../../common/terminal.ts';
import { confirm } from '../../progress/operation.ts';
import { stacksIn } from '../tree.ts';
import { checkAtRest, untaken } from './checks.ts';
import { connect, type Heat, type HeatStackReply } from './client.ts';
import { retainingUpdate, retainsAll } from './retain.ts';
import { propertyReader, SERVER } from './servers.ts';
import { CONCURRENT_CALLS, readFiles, readSource, type SourceStack } from './source.ts';
import { DEPLOYMENTS, lastRun } from './states.ts';

export interface ReleaseOptions {
  readonly yes?: boolean;
  readonly force?: boolean;
}

const LONGEST_PAUSE_MS = 2000;

/** Any update in Heat rebuilds a server whose image's name has passed to another image. */
async function checkImages(heat: Heat, setup: Setup, top: SourceStack): Promise<void> {
  for (const stack of stacksIn(top)) {
    const propertyOf = propertyReader(setup, stack);
    for (const { name, path, physicalId, implementation } of stack.resources) {
      const image = implementation === SERVER ? propertyOf(name, 'image') : undefined;
      if (typeof image !== 'string' || image === '') continue;
      const server = await show<Server>(heat.cloud, kinds.SERVER, physicalId);
      if (server && imageOf(server) !== (await idOf(heat.cloud, kinds.IMAGE, image)))
        throw new Error(
          `The image of ${path} is not the one that "${image}" names now, so Heat would rebuild it. Give the name back to its own image until the release is over`,
        );
    }
  }
}

async function updateFor(heat: Heat, stack: SourceStack): Promise<object> {
  const deployments = new Map<string, boolean>();
  for (const resource of stack.resources.filter(({ implementation }) =>
    DEPLOYMENTS.includes(implementation),
  )) {
    const run = await lastRun(heat, resource);
    deployments.set(resource.name, !run || member(run.config, 'group') === 'component');
  }
  return retainingUpdate(stack, await readFiles(heat, stack), deployments);
}

/** Gives `undefined` for a stack that is gone. */
async function waitFor(
  session: Session,
  heat: Heat,
  { url }: SourceStack,
  hasBegun: (reply: HeatStackReply) => boolean,
): Promise<HeatStackReply | undefined> {
  for (let pause = 50; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const reply = await heat.stack(url).catch(unlessMissing);
    if (!reply || (hasBegun(reply) && !reply.stack_status.endsWith('_IN_PROGRESS'))) return reply;
    await session.pause(pause);
  }
}

/** Parents first, since an update of one gives its nested stacks their old templates again. */
async function retain(
  session: Session,
  heat: Heat,
  stack: SourceStack,
  updates: ReadonlyMap<SourceStack, object>,
): Promise<void> {
  const update = updates.get(stack);
  if (update) {
    const before = await heat.stack(stack.url);
    // Heat's times are in seconds, and only a new one tells this update from its parent's.
    if (before.updated_time) await session.pause(1000);
    await heat.patch(stack.url, update);
    const end = await waitFor(
      session,
      heat,
      stack,
      ({ updated_time }) => updated_time !== before.updated_time,
    );
    if (end?.stack_status !== 'UPDATE_COMPLETE')
      throw new Error(
        `The update of ${before.stack_name} in Heat failed, so nothing was deleted. Do not delete the stack there: ${end?.stack_status_reason}`,
      );
    note(`${before.stack_name} retains its resources`);
  }
  await pMap(stack.nested.values(), (child) => retain(session, heat, child, updates), {
    concurrency: CONCURRENT_CALLS,
  });
}

/** Parents last, so that another try can find what is left. */
async function remove(session: Session, heat: Heat, stack: SourceStack): Promise<void> {
  await pMap(stack.nested.values(), (child) => remove(session, heat, child), {
    concurrency: CONCURRENT_CALLS,
  });
  await heat.cloud.delete('orchestration', stack.url);
  const end = await waitFor(session, heat, stack, ({ stack_status }) => stack_status.startsWith('DELETE_'));
  if (end?.stack_status === 'DELETE_FAILED')
    throw new Error(`Heat could not delete ${end.stack_name}: ${end.stack_status_reason}`);
}

function checkReleasable(top: SourceStack): void {
  for (const stack of stacksIn(top))
    if (!(stack.reply.stack_status.startsWith('DELETE_') && retainsAll(stack))) checkAtRest(stack);
}

export async function release(session: Session, name: string, options: ReleaseOptions): Promise<void> {
  const { heat, setup } = await connect(session);
  const own = await session.api.stack(name);
  const top = await readSource(heat, own.name);
  if (own.id === top.reply.id) throw new Error(`The cloud's orchestration service is this Calor, not Heat`);
  checkReleasable(top);
  const left = options.force ? [] : await untaken(top, own);
  if (left.length > 0)
    throw new Error(
      `Heat has ${someOf(left)}, which Calor's ${own.name} does not, so no stack would own them. If they are gone, or may stay so, pass --force`,
    );
  const updates = new Map<SourceStack, object>();
  const prepare = async (stack: SourceStack, isReset: boolean): Promise<void> => {
    if (isReset || !retainsAll(stack)) updates.set(stack, await updateFor(heat, stack));
    for (const child of stack.nested.values()) await prepare(child, updates.has(stack));
  };
  await prepare(top, false);
  if (updates.size > 0) await checkImages(heat, setup, top);
  await confirm(session, `delete ${own.name} in Heat, and keep its resources`, options);

  session.howToGoOn = () => [
    `Interrupted. When Heat is at rest, go on with: ${session.suggest('release', own.name)}`,
  ];
  await retain(session, heat, top, updates);
  const retaining = await readSource(heat, top.reply.id);
  checkReleasable(retaining);
  const open = stacksIn(retaining).find((stack) => !retainsAll(stack));
  if (open)
    throw new Error(
      `${open.reply.stack_name} would still delete resources, so nothing was deleted. Try again`,
    );
  await remove(session, heat, retaining);
  session.report({ stack_name: own.name, released: true }, [
    `Heat has let go of ${own.name}, which only Calor manages now`,
  ]);
}
