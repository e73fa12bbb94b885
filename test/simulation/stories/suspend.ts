// A stack is suspended and resumed, between updates and cancels.
import type { Stack } from '../../../shared/engine/api/stack.ts';
import type { Request } from '../cloud.ts';
import { STACK, stateOf, type Scene } from '../scene.ts';
import { User } from '../user.ts';
import { Violation } from '../world.ts';

async function checkEnd(scene: Scene, stack: Stack): Promise<void> {
  const { action, status } = stack.view;
  if (action !== 'SUSPEND' && action !== 'RESUME') return;
  if (status !== 'COMPLETE') return scene.world.count('suspend or resume fell short');
  for (const [path, { isSuspended = false, job }] of await scene.thingsOf(stack))
    if (job || isSuspended !== (action === 'SUSPEND'))
      throw new Violation('wrongly suspended', `${action}_COMPLETE has left out ${path}`);
  scene.world.count(action === 'SUSPEND' ? 'stack suspended' : 'stack resumed');
}

/** A thing stops after those that stand on it, and starts before them. */
async function checkOrder(scene: Scene, { verb, id }: Request): Promise<void> {
  const stack = (verb === 'suspend' || verb === 'resume') && (await scene.look());
  // An action that an earlier operation left is finished wherever it is met.
  if (!stack || stack.view.action !== verb.toUpperCase()) return;
  const things = [...(await scene.thingsOf(stack)).values()];
  for (const upper of things) {
    for (const lower of things.filter((one) => [upper.settings.base, upper.settings.link].includes(one.id))) {
      if (verb === 'suspend' ? lower.id === id && !upper.isSuspended : upper.id === id && lower.isSuspended)
        throw new Violation(
          'dependency order',
          `a ${verb} would leave ${upper.id} running without ${lower.id}`,
        );
    }
  }
}

export async function suspend(scene: Scene): Promise<void> {
  const { world } = scene;
  const user = new User(scene, { isCareful: true, scale: 'small' });
  scene.explained.push('Update the stack first');
  scene.cloud.onRequest.push((request) => checkOrder(scene, request));
  scene.onEnd.push((stack) => checkEnd(scene, stack));
  scene.onBegin.push(({ view }) => {
    const before = scene.tops.get(view.id);
    if (view.action === 'UPDATE' && before?.action === 'SUSPEND' && before.status !== 'FAILED')
      throw new Violation('wrongly suspended', `an update begins at ${stateOf(before)}`);
  });
  const send = (verb: 'suspend' | 'resume') => scene.sendTo(STACK, verb, (stack) => stack[verb]());

  await user.establish();
  await user.overlap(world.between(2, 5), async () => {
    if (world.random.chance(25)) return user.sendAny();
    if (world.random.chance(15)) return scene.cancel(STACK, false);
    if (world.random.chance(70)) await scene.untilEnded();
    const isSuspended = (await scene.look())?.view.action === 'SUSPEND';
    return send(world.random.chance(isSuspended ? 80 : 15) ? 'resume' : 'suspend');
  });
  world.endFaults();
  await scene.untilStill();
  const { view } = (await scene.look()) ?? {};
  if (view && stateOf(view) === 'SUSPEND_COMPLETE') {
    if (world.random.chance(30)) return user.deleteCleanly();
    await send('resume');
    await scene.untilEnded();
    const resumed = (await scene.look())!.view;
    if (stateOf(resumed) !== 'RESUME_COMPLETE')
      throw new Violation('wrongly suspended', `the last resume failed: ${resumed.reason}`);
  }
  await user.finish();
}
