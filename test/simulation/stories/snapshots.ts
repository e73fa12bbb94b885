// A stack's data and templates keep changing, between snapshots and restores.
import { isDeepStrictEqual } from 'node:util';
import type { Stack } from '../../../shared/engine/api/stack.ts';
import { KINDS, type Behaviour, type Kind } from '../cloud.ts';
import { STACK, stateOf, type Scene } from '../scene.ts';
import { User } from '../user.ts';
import { Violation } from '../world.ts';

interface Picture {
  readonly id: string;
  readonly stackId: string;
  readonly definition: unknown;
  /** By path, for the kinds that save it. */
  readonly data: ReadonlyMap<string, { readonly kind: Kind; readonly data: string }>;
}

async function pictureOf(scene: Scene, stack: Stack): Promise<Omit<Picture, 'id'>> {
  const size = (await stack.parameters()).get('size');
  const things = [...(await scene.thingsOf(stack))].filter(
    ([, { origin }]) => (KINDS[origin.kind] as Behaviour).restores,
  );
  return {
    stackId: stack.view.id,
    definition: [stack.view.description, await stack.files(), size],
    data: new Map(things.map(([path, { origin, data }]) => [path, { kind: origin.kind, data }])),
  };
}

function differenceFrom(saved: Picture, now: Omit<Picture, 'id'>): string | undefined {
  if (!isDeepStrictEqual(saved.definition, now.definition))
    return 'the definition is not the one that was saved';
  for (const [path, { kind, data }] of now.data) {
    const wanted = saved.data.get(path);
    if (wanted?.kind === kind && wanted.data !== data) return `${path} has "${data}", not "${wanted.data}"`;
  }
  return undefined;
}

export async function snapshots(scene: Scene): Promise<void> {
  const { world, cloud } = scene;
  const user = new User(scene, { isCareful: true, scale: 'small' });
  const pictures: Picture[] = [];
  /** One for each request to restore that is under way, or that had no answer. */
  const asked: Picture[] = [];
  let candidates: Picture[] = [];
  let writes = 0;

  scene.explained.push('Update the stack first');
  scene.onBegin.push(({ view }) => {
    if (view.action === 'RESTORE') candidates = [...asked];
  });
  scene.onEnd.push(async (stack) => {
    const { action, status } = stack.view;
    if (action !== 'SNAPSHOT' && action !== 'RESTORE') return;
    if (status !== 'COMPLETE') return world.count('snapshot or restore fell short');
    const now = await pictureOf(scene, stack);
    if (action === 'SNAPSHOT') return keep(stack, now);
    const differences = candidates.map((saved) => differenceFrom(saved, now));
    if (!differences.includes(undefined)) throw new Violation('wrongly restored', differences.join('; '));
    world.count('snapshot restored');
    for (const { data } of now.data.values()) if (data) world.count('data brought back');
  });

  let earlier: string[] = [];
  const completeIn = async (stack: Stack) =>
    (await stack.snapshots()).filter(({ status }) => status === 'COMPLETE').map(({ id }) => id);
  scene.onBegin.push(async (stack) => {
    if (stack.view.action === 'SNAPSHOT') earlier = await completeIn(stack);
  });
  async function keep(stack: Stack, picture: Omit<Picture, 'id'>): Promise<void> {
    const added = (await completeIn(stack)).filter((id) => !earlier.includes(id));
    if (added.length !== 1)
      throw new Violation('wrongly restored', `a snapshot completes, and adds ${added.length}`);
    pictures.push({ ...picture, id: added[0]! });
    world.count('snapshot taken');
  }

  /** Only at rest, so that it is plain what a snapshot has seen. */
  async function write(): Promise<void> {
    if ((await scene.look())?.view.busy) return;
    for (const thing of cloud.alive()) thing.data = `write ${++writes}`;
  }
  async function restore(picture: Picture): Promise<void> {
    asked.push(picture);
    const reply = await scene.sendTo(STACK, 'restore', (stack) => stack.restore(picture.id));
    if (reply !== 'unsure') asked.splice(asked.indexOf(picture), 1);
  }

  await user.establish();
  await user.overlap(world.between(2, 5), async (index) => {
    if (index > 0 && world.random.chance(40)) return user.sendAny();
    if (world.random.chance(80)) await scene.untilEnded();
    await write();
    if (pictures.length > 0 && world.random.chance(70)) return restore(world.random.pick(pictures));
    return scene.sendTo(STACK, 'snapshot', (stack) => stack.snapshot());
  });
  world.endFaults();
  await scene.untilStill();
  const id = (await scene.look())?.view.id;
  const own = pictures.filter(({ stackId }) => stackId === id);
  if (own.length === 0) return user.finish();
  await write();
  await restore(world.random.pick(own));
  await scene.untilStill();
  const { view } = (await scene.look())!;
  if (stateOf(view) !== 'RESTORE_COMPLETE')
    throw new Violation('wrongly restored', `the last restore leaves ${stateOf(view)}: ${view.reason}`);
  await user.deleteCleanly();
}
