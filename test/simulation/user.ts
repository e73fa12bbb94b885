// What a user does to one stack: overlapping requests among the faults, then a clean update and a delete.
import { isDeepStrictEqual } from 'node:util';
import type { StackRequest } from '../../shared/protocol/requests.ts';
import type { StackRecord } from '../../shared/state/stack.ts';
import { toJs } from '../../shared/values/values.ts';
import { Designer, type Scale, type Version } from './designs.ts';
import { Referee } from './referee.ts';
import { PATIENT_MINUTES, PROJECT, STACK, type Reply, type Scene } from './scene.ts';
import { requestFor, type Controls } from './templates.ts';
import { MINUTE, Violation, type World } from './world.ts';

const SIZES = ['tiny', 'huge'];
/** Longer than the sweep keeps the marker of an operation that was never written. */
const MARKER_MINUTES = 31;

const HASTY_MINUTES = 1;

/** A stack's timeout applies to its delete too, so a short one may take several, each getting further. */
function deletesFor(stacks: readonly StackRecord[]): number {
  return stacks.some(({ timeoutMinutes }) => timeoutMinutes === HASTY_MINUTES) ? 10 : 1;
}

/** What a story changes about the user's creates and updates. */
interface Habits {
  readonly scale?: Scale;
  readonly controls?: Controls;
  /** No short timeout, and no replacement that is refused. */
  readonly isCareful?: boolean;
}

export class User {
  private readonly world: World;
  private readonly designer: Designer;
  private readonly referee: Referee;
  readonly #versions: Version[];

  constructor(
    private readonly scene: Scene,
    private readonly habits: Habits = {},
  ) {
    this.world = scene.world;
    this.designer = new Designer(scene.world.random, habits.scale);
    this.referee = new Referee(scene, this.designer.designs);
    this.#versions = [this.designer.first()];
    scene.running = async () =>
      (await this.referee.standing()).filter(({ operation }) => !operation.ended).map(({ name }) => name);
  }

  async play(requests: number): Promise<void> {
    await this.overlap(requests, (index) => (index === 0 ? this.deploy() : this.sendAny()));
    this.world.endFaults();
    await this.finish();
  }

  overlap(requests: number, next: (index: number) => Promise<unknown>): Promise<void> {
    return this.scene.overlap(requests, (index) =>
      Promise.all([this.referee.checkAllIsKnown(), next(index)]),
    );
  }

  /** For when the faults have ended. */
  async finish(): Promise<void> {
    const { random } = this.world;
    if (random.chance(40)) await this.#untilStill();
    if (random.chance(80)) await this.#updateCleanly();
    await this.deleteCleanly();
  }

  /** Amid the faults, until the stack is whole. */
  async establish(): Promise<void> {
    const request = this.cleanRequest();
    await this.scene.insist(STACK, ['CREATE_COMPLETE', 'UPDATE_COMPLETE'], () => this.deploy(request));
  }

  async #untilStill(): Promise<void> {
    await this.scene.untilStill();
    await this.referee.checkAllIsKnown();
    await this.referee.checkNothingLooksBusy();
  }

  #nextVersion(): Version {
    const { random } = this.world;
    const versions = this.#versions;
    // Going back finds replaced instances that are still there.
    versions.push(random.chance(25) ? random.pick(versions) : this.designer.next(versions.at(-1)!));
    this.world.note(`user: ${JSON.stringify(versions.at(-1))}`);
    return versions.at(-1)!;
  }

  nextRequest(): StackRequest {
    const { random } = this.world;
    const { controls, isCareful = false } = this.habits;
    return {
      ...requestFor(this.#nextVersion(), random.pick(SIZES), isCareful || random.chance(85), controls),
      disableRollback: random.chance(50),
      timeoutMinutes: !isCareful && random.chance(15) ? HASTY_MINUTES : PATIENT_MINUTES,
    };
  }

  /** With no faults, it must complete. */
  cleanRequest(version = this.#nextVersion(), size = this.world.random.pick(SIZES)): StackRequest {
    return {
      ...requestFor(version, size, true, this.habits.controls),
      disableRollback: true,
      timeoutMinutes: PATIENT_MINUTES,
    };
  }

  deploy(request = this.nextRequest()): Promise<Reply> {
    return this.scene.deploy(STACK, request);
  }

  async sendAny(): Promise<void> {
    const { world, scene } = this;
    const roll = world.random.below(100);
    if (roll < 58) await this.deploy();
    else if (roll < 68) {
      const patch = { existing: true, parameters: new Map([['size', world.random.pick(SIZES)]]), tags: [] };
      if ((await scene.sendTo(STACK, 'PATCH', (stack) => stack.update(patch))) === 'done')
        world.count('PATCH');
    } else if (roll < 90) await scene.cancel(STACK, world.random.chance(60));
    else await scene.sendTo(STACK, 'delete', (stack) => stack.delete());
  }

  /** It takes over from whatever is running, and from whatever late steps are still to come. */
  async #updateCleanly(): Promise<void> {
    const { world, referee, scene } = this;
    const version = this.#nextVersion();
    const size = world.random.pick(SIZES);
    const request = this.cleanRequest(version, size);
    await scene.until(async () =>
      (await this.deploy(request)) === 'done' ? [] : ['the last update is refused'],
    );
    await this.#untilStill();
    await scene.deployment.run('the last look', async (engine) => {
      const stack = await engine.project(PROJECT).stack(STACK);
      const { id, status, reason } = stack.view;
      if (status !== 'COMPLETE')
        throw new Violation('differs from the template', `the last update failed: ${reason}`);
      const wanted = await referee.checkIsExactly(id, version, size);
      const shown = (await stack.outputs())
        .filter(({ name }) => name === 'state')
        .map(({ value }) => toJs(value));
      if (!isDeepStrictEqual(shown, [wanted]))
        throw new Violation('differs from the template', `the outputs are ${JSON.stringify(shown)}`);
    });
  }

  async deleteCleanly(): Promise<void> {
    const { world, referee, scene } = this;
    const deleted: string[] = [];
    for (let stacks = await referee.standing(); stacks.length > 0; stacks = await referee.standing()) {
      const left = stacks.find(
        (stack) => deleted.filter((id) => id === stack.rootId).length >= deletesFor(stacks),
      );
      if (left)
        throw new Violation(
          'left behind',
          `${left.name} is ${left.action}_${left.status}: ${left.failure?.message}`,
        );
      await scene.send('the last delete', async (project) => {
        const stack = await project.stack(STACK);
        await stack.delete();
        deleted.push(stack.view.id);
      });
      await this.#untilStill();
    }
    await this.#untilStill();
    scene.stopSweeping();
    await world.sleep(MARKER_MINUTES * MINUTE);
    await scene.deployment.sweep();
    await referee.checkNothingIsLeft();
  }
}
