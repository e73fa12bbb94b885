// A stack's things are handed from stack to stack, by users who also adopt too early, twice and at once.
import type { Stack } from '../../../shared/engine/api/stack.ts';
import type { ValueMap } from '../../../shared/values/values.ts';
import { Designer } from '../designs.ts';
import { PATIENT_MINUTES, STACK, stateOf, type Scene } from '../scene.ts';
import { requestFor } from '../templates.ts';
import { SECOND, Violation } from '../world.ts';

const NAMES = [STACK, 'second', 'third'];
const WHOLE = ['CREATE_COMPLETE', 'UPDATE_COMPLETE', 'ADOPT_COMPLETE'];

/** A stack whose adopt fell short owns nothing: its delete lets go of all that it has. */
async function ownerIn(scene: Scene): Promise<Stack | undefined> {
  const owners = (await scene.observer.stacks()).filter((view) => WHOLE.includes(stateOf(view)));
  const things = scene.cloud.alive();
  if (owners.length > 1 && things.length > 0)
    throw new Violation(
      'not one owner',
      `${owners.map(({ name }) => name).join(' and ')} have the same things`,
    );
  const owner = owners[0] && (await scene.look(owners[0].id));
  const listed = owner ? [...(await scene.thingsOf(owner)).values()] : things;
  const stray = things.find((thing) => !listed.includes(thing));
  if (stray) throw new Violation('not one owner', `${owner?.view.name} does not have ${stray.id}`);
  return owner;
}

export async function adopt(scene: Scene): Promise<void> {
  const { world, cloud } = scene;
  const { random } = world;
  let isHandingOver = false;

  async function adoptAs(name: string, data: ValueMap): Promise<void> {
    const request = { adopt: data, disableRollback: random.chance(50), timeoutMinutes: PATIENT_MINUTES };
    const reply = await scene.send(
      `adopt as ${name}`,
      (project) => project.create(name, request),
      /still belong to/,
    );
    if (reply === 'refused') return world.count('adopt refused');
    if (!random.chance(15)) return;
    await world.sleep(world.between(0, 3 * SECOND));
    await scene.cancel(name, random.chance(50));
  }
  async function abandon({ view: { id } }: Stack): Promise<ValueMap> {
    let data: ValueMap | undefined;
    await scene.until(async () => {
      const isBegun = (await scene.look(id))!.view.action === 'DELETE';
      let given: ValueMap | undefined;
      const reply = await scene.sendTo(id, isBegun ? 'export' : 'abandon', async (stack) => {
        given = await (isBegun ? stack.export() : stack.abandon({ whole: true }));
      });
      // A user may also lose an export that did arrive.
      if (reply !== 'done' || (!isBegun && random.chance(25))) return ['the stack is never abandoned'];
      if (isBegun) world.count('export fetched again');
      data = given;
      return [];
    });
    world.count('stack abandoned');
    // A delete that takes over from an abandon must keep its promise.
    if (random.chance(25)) await scene.sendTo(id, 'delete', (stack) => stack.delete());
    return data!;
  }
  /** Deletes every stack but the owner, and gives that. */
  async function clearAway(): Promise<Stack | undefined> {
    let owner: Stack | undefined;
    await scene.until(async () => {
      await scene.untilStill();
      owner = await ownerIn(scene);
      const others = (await scene.observer.stacks()).filter(({ id }) => id !== owner?.view.id);
      for (const { id } of others) await scene.sendTo(id, 'delete', (stack) => stack.delete());
      return others.map(({ name }) => name);
    });
    return owner;
  }

  scene.explained.push('still belong to');
  scene.checkFailuresAreExplained();
  scene.onEnd.push(async ({ view }) => {
    if (!isHandingOver) return;
    await ownerIn(scene);
    if (view.action !== 'DELETE')
      world.count(stateOf(view) === 'ADOPT_COMPLETE' ? 'stack adopted' : 'adopt fell short');
  });
  cloud.onRequest.push(async ({ verb, id, resource }) => {
    if (isHandingOver && verb !== 'adopt')
      throw new Violation('not one owner', `a hand-over asks for the ${verb} of ${id ?? resource}`);
  });

  const request = {
    ...requestFor(new Designer(random, 'small').first(), 'tiny', true),
    timeoutMinutes: PATIENT_MINUTES,
  };
  let owner: Stack | undefined = await scene.insist(STACK, WHOLE, () => scene.deploy(STACK, request));
  await scene.untilStill();
  isHandingOver = true;
  if (random.chance(30) && cloud.alive().length > 0) {
    await adoptAs('second', await owner.export());
    await clearAway();
  }
  for (let handOvers = random.pick([1, 1, 2]); handOvers > 0; handOvers--) {
    const data = await abandon(owner!);
    for (let tries = 1; tries === 1 || !owner; tries++) {
      if (tries === 4) world.endFaults();
      if (tries > 20) throw new Violation('not one owner', 'the export cannot be adopted');
      await Promise.all(
        random.several(1, 2, async () => {
          await world.sleep(random.pick([0, 0, 300, 5 * SECOND]));
          await adoptAs(random.pick(NAMES), data);
        }),
      );
      owner = await clearAway();
    }
  }
  world.endFaults();
  isHandingOver = false;
  await scene.deleteAll(NAMES);
}
