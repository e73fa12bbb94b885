// Servers signal to a wait condition, each until it is answered, while updates raise its count and are cancelled.
import type { StackRequest } from '../../../shared/protocol/requests.ts';
import { PATIENT_MINUTES, STACK, stateOf, type Scene } from '../scene.ts';
import { MINUTE, SECOND, Violation } from '../world.ts';

const WAIT_MINUTES = 240;
/** A step that sleeps through a signal wakes after an hour, and so does one whose execution is lost as it sleeps. */
const PROMPT_MINUTES = 45;

function requestFor(count: number): StackRequest {
  const resources = {
    handle: { type: 'OS::Heat::WaitConditionHandle' },
    wait: {
      type: 'OS::Heat::WaitCondition',
      properties: { handle: { get_resource: 'handle' }, count, timeout: WAIT_MINUTES * 60 },
    },
    gated: { type: 'Fake::Cancellable', properties: { size: String(count) }, depends_on: 'wait' },
  };
  const text = JSON.stringify({ heat_template_version: '2021-04-16', resources });
  return { template: { file: 'top.yaml', text }, timeoutMinutes: PATIENT_MINUTES };
}

export async function signals(scene: Scene): Promise<void> {
  const { world, cloud } = scene;
  const sent = new Set<string>();
  /** The URL that each signal was acknowledged at. A handle whose own create was cut short is made anew. */
  const acknowledged = new Map<string, string>();
  const servers: Promise<void>[] = [];

  async function urlNow(): Promise<string | undefined> {
    const stack = await scene.look();
    const handle = (await stack?.resources())?.find(({ name }) => name === 'handle');
    return handle?.status === 'COMPLETE' && handle.physicalId
      ? ((await stack!.attributes('handle', [], { reveal: true })).get('endpoint') as string)
      : undefined;
  }
  async function signal(id: string): Promise<string[]> {
    const url = await urlNow();
    if (!url) return ['there is no handle'];
    const [stackId = '', name = '', token = ''] = url.split('/').slice(-3);
    const payload = new Map([['id', id]]);
    sent.add(id);
    const reply = await (world.random.chance(70)
      ? scene.send(`signal ${id}`, (_, engine) => engine.signal(stackId, name, token, payload))
      : scene.sendTo(STACK, `signal ${id} to`, (stack) => stack.signal(name, payload)));
    if (reply === 'unsure') world.count('signal with no answer');
    if (reply !== 'done') return [`the signal ${id} is never taken`];
    world.count('signal acknowledged');
    acknowledged.set(id, url);
    return [];
  }
  function deploy(more: number) {
    for (let left = more; left > 0; left--) {
      const id = `server ${servers.length + 1}`;
      const booted = world.sleep(world.random.pick([0, 0, SECOND, 30 * SECOND, 3 * MINUTE]));
      servers.push(booted.then(() => scene.until(() => signal(id))).catch(world.fail));
    }
    return scene.deploy(STACK, requestFor(servers.length));
  }
  async function checkKept(): Promise<void> {
    const url = await urlNow();
    const kept = url ? await (await scene.look())!.metadata('handle') : new Map();
    for (const [id, where] of acknowledged)
      if (where !== url || !kept.has(id))
        throw new Violation('signal lost', `the handle does not have ${id}`);
  }

  const untilAnswered = () =>
    scene.until(scene.running, PROMPT_MINUTES + 60 * (world.counts.get('lost resource execution') ?? 0));

  scene.checkFailuresAreExplained();
  scene.onEnd.push(checkKept);
  cloud.onRequest.push(async ({ verb, settings }) => {
    if (verb === 'delete') return;
    if (sent.size < Number(settings.size))
      throw new Violation('signal made up', `a wait for ${settings.size} ends after ${sent.size}`);
    world.count('wait condition met');
  });

  await scene.until(async () =>
    (await scene.look()) || (await deploy(servers.length > 0 ? 0 : 3)) === 'done'
      ? []
      : ['there is no stack'],
  );
  await scene.overlap(world.between(2, 5), async () => {
    if (world.random.chance(20) && (await urlNow()))
      await scene.cancel(STACK, world.random.chance(50) && (await scene.look())!.view.action === 'UPDATE');
    else await deploy(world.between(1, 3));
  });
  world.endFaults();
  if (!(await urlNow())) await deploy(0);
  await Promise.all(servers);
  await untilAnswered();
  await deploy(0);
  await untilAnswered();
  await scene.untilStill();
  await checkKept();
  const { view } = (await scene.look())!;
  if (stateOf(view) !== 'UPDATE_COMPLETE')
    throw new Violation('differs from the template', `the last update failed: ${view.reason}`);
  acknowledged.clear();
  await scene.deleteAll([STACK]);
}
