// Resources pause at hooks, which a second user clears in its own time while the first goes on with its requests.
import type { ResourceView } from '../../../shared/protocol/views.ts';
import type { Request } from '../cloud.ts';
import { NAMES } from '../designs.ts';
import type { Scene } from '../scene.ts';
import { User } from '../user.ts';
import { MINUTE, SECOND, Violation } from '../world.ts';

const HOOKS = ['create', 'update', 'delete'].flatMap((verb) => [`pre-${verb}`, `post-${verb}`]);

/** A resource that has been seen at a hook. */
interface Pause {
  readonly view: ResourceView;
  readonly operation: number;
  readonly since: number;
  /** When the request to clear it was answered: undefined until it is sent, and Infinity while it is under way. */
  answeredAt?: number;
}

class Gatekeeper {
  readonly #pauses: Pause[] = [];
  /** The latest request of each verb for each resource, and when it reached the cloud. */
  readonly #actions = new Map<string, { token: string; at: number }>();

  constructor(
    private readonly scene: Scene,
    private readonly controls: Record<string, { hooks: string[] }>,
  ) {
    scene.cloud.onRequest.push(async (request) => {
      this.#checkOwnHook(request);
      await this.#checkNeighbours(request);
    });
  }

  async keepClearing(): Promise<never> {
    const { world } = this.scene;
    for (let interval = SECOND; ;) {
      await world.sleep(interval);
      const paused = await this.#paused();
      for (const view of paused) this.#clear(view).catch(world.fail);
      interval = paused.length > 0 ? 5 * SECOND : Math.min(2 * interval, MINUTE);
    }
  }

  /** Stack by stack, since a tree's list of resources does not lead into a nested stack that has been replaced. */
  async #paused(): Promise<ResourceView[]> {
    const { observer } = this.scene;
    const busy = (await observer.stacks({ nested: true })).filter((view) => view.busy);
    const lists = await Promise.all(busy.map(async ({ id }) => (await observer.stack(id)).resources()));
    return lists.flat().filter(({ hook }) => hook);
  }

  #pausesOf(stackId: string, name: string, hook?: string): Pause[] {
    return this.#pauses.filter(
      ({ view }) => view.stack.id === stackId && view.name === name && view.hook === hook,
    );
  }

  async #clear(view: ResourceView): Promise<void> {
    const { scene } = this;
    const { world } = scene;
    const { stack, name, hook } = view;
    if (this.#pausesOf(stack.id, name, hook).some(({ answeredAt = Infinity }) => answeredAt === Infinity))
      return;
    const { operation } = (await scene.look(stack.id))!.view;
    const pause: Pause = { view, operation, since: world.clock.now() };
    this.#pauses.push(pause);
    await world.sleep(world.random.pick([0, SECOND, 20 * SECOND, 3 * MINUTE]));
    const latest = (await scene.look(stack.id))!.view;
    if (latest.operation === operation && latest.status === 'COMPLETE')
      throw new Violation('acts past a hook', `${stack.name} completes with ${name} at ${hook}`);
    if (latest.operation !== operation || !latest.busy) {
      this.#pauses.splice(this.#pauses.indexOf(pause), 1);
      return world.count('pause ended by another request');
    }
    pause.answeredAt = Infinity;
    const payload = new Map([['unset_hook', hook!]]);
    const reply = await scene.sendTo(
      stack.id,
      `clear ${hook} of ${name} in`,
      (one) => one.signal(name, payload),
      /is not paused/,
    );
    pause.answeredAt = world.clock.now();
    if (reply === 'done') world.count('hook cleared');
  }

  /** One clearing lets one create or update through, or the deletes of the things that there are by then. */
  #checkOwnHook({ verb, token, id, stackId, resource, kind }: Request): void {
    const { world, cloud } = this.scene;
    const key = `${stackId} ${resource} ${verb}`;
    const last = this.#actions.get(key);
    // This kind asks for a failed create to be begun afresh, which is still the one create.
    const isRetry =
      verb === 'create' && kind === 'Slow' && last && cloud.describe(last.token).state === 'failed';
    this.#actions.set(key, { token, at: world.clock.now() });
    if (isRetry || !this.controls[resource]?.hooks.includes(`pre-${verb}`)) return;
    const after = (verb === 'delete' ? cloud.things.get(id!)!.origin.startedAt : last?.at) ?? 0;
    if (!this.#pausesOf(stackId, resource, `pre-${verb}`).some(({ answeredAt = -1 }) => answeredAt >= after))
      throw new Violation('acts past a hook', `the ${verb} of ${stackId.slice(0, 4)}/${resource}`);
    world.count('action after a hook');
  }

  /** While a resource is paused, no action begins in its nested stack, or on what depends on it. */
  async #checkNeighbours({ verb, stackId, resource, startedAt }: Request): Promise<void> {
    for (const { view, operation, since, answeredAt } of this.#pauses) {
      const isDependent = view.stack.id === stackId && view.requiredBy.includes(resource);
      const isHeld =
        verb !== 'delete' && !view.hook!.endsWith('delete') && (isDependent || view.nested?.id === stackId);
      if (!isHeld || answeredAt !== undefined || startedAt <= since) continue;
      if ((await this.scene.look(view.stack.id))!.view.operation === operation)
        throw new Violation(
          'acts past a hook',
          `the ${verb} of ${resource}, with ${view.name} at ${view.hook}`,
        );
    }
  }
}

export async function hooks(scene: Scene): Promise<void> {
  const { world } = scene;
  const controls = Object.fromEntries(
    NAMES.map((name) => [name, { hooks: HOOKS.filter(() => world.random.chance(25)) }]),
  );
  new Gatekeeper(scene, controls).keepClearing().catch(world.fail);
  await new User(scene, { controls, isCareful: true, scale: 'small' }).play(world.between(2, 4));
}
