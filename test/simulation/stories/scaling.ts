// Alarms signal to a group's scaling policies, while updates change its members.
import type { StackRequest } from '../../../shared/protocol/requests.ts';
import { PATIENT_MINUTES, STACK, stateOf, WHOLE_TREE, type Scene } from '../scene.ts';
import { Violation } from '../world.ts';

const FIRST_SIZE = 1;
const STEPS = { up: 1, down: -1 };

function policy(scaling_adjustment: number): object {
  const group = { auto_scaling_group_id: { get_resource: 'group' } };
  return {
    type: 'OS::Heat::ScalingPolicy',
    properties: { ...group, adjustment_type: 'change_in_capacity', scaling_adjustment },
  };
}

function requestFor(member: object, isNested: boolean): StackRequest {
  const template = (resources: object) => JSON.stringify({ heat_template_version: '2021-04-16', resources });
  const app = template({
    group: {
      type: 'OS::Heat::AutoScalingGroup',
      properties: { min_size: 0, max_size: 50, desired_capacity: FIRST_SIZE, resource: member },
    },
    up: policy(STEPS.up),
    down: policy(STEPS.down),
  });
  return {
    template: { file: 'top.yaml', text: isNested ? template({ app: { type: 'app.yaml' } }) : app },
    files: new Map([['app.yaml', app]]),
    timeoutMinutes: PATIENT_MINUTES,
  };
}

export async function scaling(scene: Scene): Promise<void> {
  const { world, cloud } = scene;
  const { random } = world;
  const [type, isNested] = [`Fake::${random.pick(['Instant', 'Slow', 'Cancellable'])}`, random.chance(35)];
  const deploy = () => {
    const properties = { size: random.pick(['small', 'large']), zone: random.chance(20) ? 'west' : 'east' };
    return scene.deploy(STACK, requestFor({ type, properties }, isNested));
  };
  // A signal with no answer may have counted or not.
  let [least, most, downs] = [FIRST_SIZE, FIRST_SIZE, 0];

  async function signal(holder: string): Promise<void> {
    // The group never meets its limits, so the order of the signals makes no difference.
    const name = downs < FIRST_SIZE && random.chance(35) ? 'down' : 'up';
    if (name === 'down') downs++;
    const isBusy = (await scene.running()).length > 0;
    const reply = await scene.sendTo(holder, `signal ${name} in`, (stack) => stack.signal(name, null));
    if (reply === 'refused') return;
    if (reply === 'done' || name === 'up') most += STEPS[name];
    if (reply === 'done' || name === 'down') least += STEPS[name];
    if (reply === 'unsure') return world.count('signal with no answer');
    world.count('scaling acknowledged');
    if (isBusy) world.count('scaling during an operation');
  }
  function checkSize(when: string, size: number): void {
    if (size >= least && size <= most) return;
    const isLost = size < least ? most > FIRST_SIZE - downs : downs > 0;
    throw new Violation(
      isLost ? 'signal lost' : 'signal made up',
      `${when}, the group has ${size}, not ${least} to ${most}`,
    );
  }

  scene.checkFailuresAreExplained();
  const made = await scene.insist(STACK, ['CREATE_COMPLETE', 'UPDATE_COMPLETE'], deploy);
  const holder = isNested ? (await made.resource('app')).nested!.id : made.view.id;
  await scene.overlap(world.between(2, 4), async () => {
    const roll = random.below(100);
    if (roll < 70) await Promise.all(random.several(1, 2, () => signal(holder)));
    else await (roll < 92 ? deploy() : scene.cancel(STACK, false));
  });
  world.endFaults();
  await scene.untilStill();
  const stack = (await scene.look())!;
  // What has failed waits for an update.
  if ([stack.view, ...(await stack.resources(WHOLE_TREE))].every(({ status }) => status === 'COMPLETE')) {
    // So does the delete of a member's first try, if its create was begun afresh.
    checkSize('at rest', (await scene.thingsOf(stack)).size);
    world.count('group resized by signals alone');
  }
  await deploy();
  await scene.untilStill();
  const { view } = (await scene.look())!;
  if (stateOf(view) !== 'UPDATE_COMPLETE')
    throw new Violation('differs from the template', `the last update failed: ${view.reason}`);
  checkSize('after an update', cloud.alive().length);
  await scene.deleteAll([STACK]);
}
