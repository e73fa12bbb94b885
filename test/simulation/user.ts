// What a user does to one stack: overlapping requests among the faults, then a clean update and a delete.
import { isDeepStrictEqual } from 'node:util';
import type { Project } from '../../shared/engine/api/project.ts';
import { Refusal } from '../../shared/protocol/refusal.ts';
import type { StackRequest } from '../../shared/protocol/requests.ts';
import type { StackRecord } from '../../shared/state/stack.ts';
import { toJs } from '../../shared/values/values.ts';
import type { Designer, Version } from './designs.ts';
import { isInjected, type Deployment } from './hosts.ts';
import { PATIENT_MINUTES, PROJECT, type Referee } from './referee.ts';
import { requestFor } from './templates.ts';
import { Crash } from './worker.ts';
import { MINUTE, SECOND, Violation, type World } from './world.ts';

const STACK = 'top';
const SIZES = ['tiny', 'huge'];
/** Longer than the sweep keeps the marker of an operation that was never written. */
const MARKER_MINUTES = 31;

const HASTY_MINUTES = 1;

/** A stack's timeout applies to its delete too, so a short one may take several, each getting further. */
function deletesFor(stacks: readonly StackRecord[]): number {
  return stacks.some(({ timeoutMinutes }) => timeoutMinutes === HASTY_MINUTES) ? 10 : 1;
}

export class User {
  readonly #versions: Version[];
  readonly #requests: Promise<void>[] = [];
  #isSweeping = true;

  constructor(
    private readonly world: World,
    private readonly deployment: Deployment,
    private readonly referee: Referee,
    private readonly designer: Designer,
  ) {
    this.#versions = [designer.first()];
  }

  async play(): Promise<void> {
    const { world } = this;
    this.#keepSweeping();
    for (let requests = world.between(2, 7); requests > 0; requests--) {
      this.#requests.push(this.#sendAny());
      await this.#pause();
      await this.referee.checkAllIsKnown();
    }
    await Promise.all(this.#requests);
    world.endFaults();
    if (world.random.chance(40)) await this.#untilStill();
    if (world.random.chance(80)) await this.#updateCleanly();
    await this.#deleteCleanly();
  }

  #keepSweeping(): void {
    this.world.clock.after(MINUTE, () => {
      if (!this.#isSweeping) return;
      void this.deployment.sweep();
      this.#keepSweeping();
    });
  }

  /** Most requests arrive in the thick of the last one's work. */
  async #pause(): Promise<void> {
    const { world } = this;
    if (world.random.chance(30)) return this.#untilEnded();
    const earliest = world.calls + world.between(30, 100);
    const calls = world.calls + world.between(0, world.random.pick([40, 200, 500]));
    // The narrowest races need a request to overtake a write.
    const overtakes = world.random.chance(60);
    const isDue = (): boolean =>
      (overtakes && world.heldUp > 0 && world.calls > earliest) || world.calls >= calls;
    for (let waited = 0; !isDue() && waited < 3 * MINUTE;) {
      if (waited > 20 * SECOND && (await this.#running()).length === 0) return;
      const step = 50 + waited / 10;
      await world.sleep(step);
      waited += step;
    }
  }

  async #until(unfinished: () => Promise<string[]>): Promise<void> {
    const { world } = this;
    const start = world.clock.now();
    for (let left = await unfinished(); left.length > 0; left = await unfinished()) {
      const waited = world.clock.now() - start;
      if (waited > 2 * PATIENT_MINUTES * MINUTE) throw new Violation('never ends', left.join(', '));
      await world.sleep(2 * SECOND + waited / 4);
    }
  }

  async #running(): Promise<string[]> {
    return (await this.referee.standing())
      .filter(({ operation }) => !operation.ended)
      .map(({ name }) => name);
  }

  async #untilEnded(): Promise<void> {
    await this.#requests.at(-1);
    await this.#until(() => this.#running());
  }

  async #untilStill(): Promise<void> {
    await this.#until(async () => [...this.deployment.activity(), ...(await this.#running())]);
    await this.referee.checkAllIsKnown();
    await this.referee.checkNothingLooksBusy();
  }

  #nextVersion(): Version {
    const { random } = this.world;
    const versions = this.#versions;
    // Going back finds replaced instances that are still there.
    versions.push(random.chance(25) ? random.pick(versions) : this.designer.next(versions.at(-1)!));
    return versions.at(-1)!;
  }

  /** Gives false if it was refused or met a fault, and so may or may not have had its effect. */
  async #send(what: string, request: (project: Project) => Promise<unknown>): Promise<boolean> {
    try {
      await this.deployment.run(`the request: ${what}`, (engine) => request(engine.project(PROJECT)));
      return true;
    } catch (error) {
      if (error instanceof Crash) this.world.count('crashed request');
      const isRefused = error instanceof Refusal && error.kind !== 'invalid';
      if (!isRefused && !isInjected(error)) this.world.fail(error);
      return false;
    }
  }

  #deploy(version: Version, request: StackRequest): Promise<boolean> {
    this.world.note(`user: ${JSON.stringify(version)}`);
    return this.#send('create or update', async (project) => {
      const exists = (await project.stacks()).length > 0;
      await (exists ? (await project.stack(STACK)).update(request) : project.create(STACK, request));
    });
  }

  async #sendAny(): Promise<void> {
    const { world } = this;
    const { random } = world;
    const roll = this.#requests.length === 0 ? 0 : random.below(100);
    const size = random.pick(SIZES);
    if (roll < 58) {
      const version = this.#nextVersion();
      await this.#deploy(version, {
        ...requestFor(version, size, random.chance(85)),
        disableRollback: random.chance(50),
        timeoutMinutes: random.chance(15) ? HASTY_MINUTES : PATIENT_MINUTES,
      });
    } else if (roll < 68) {
      const patch = { existing: true, parameters: new Map([['size', size]]) };
      if (await this.#send('PATCH', async (project) => (await project.stack(STACK)).update(patch)))
        world.count('PATCH');
    } else if (roll < 90) {
      const rollback = random.chance(60);
      const what = rollback ? 'cancel with rollback' : 'cancel without rollback';
      if (await this.#send(what, async (project) => (await project.stack(STACK)).cancel({ rollback })))
        world.count(what);
    } else await this.#delete();
  }

  #delete(): Promise<boolean> {
    return this.#send('delete', async (project) => (await project.stack(STACK)).delete());
  }

  /** It takes over from whatever is running, and from whatever late steps are still to come. */
  async #updateCleanly(): Promise<void> {
    const { world, referee } = this;
    const version = this.#nextVersion();
    const size = world.random.pick(SIZES);
    const request = {
      ...requestFor(version, size, true),
      disableRollback: true,
      timeoutMinutes: PATIENT_MINUTES,
    };
    await this.#until(async () =>
      (await this.#deploy(version, request)) ? [] : ['the last update is refused'],
    );
    await this.#untilStill();
    await this.deployment.run('the last look', async (engine) => {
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

  async #deleteCleanly(): Promise<void> {
    const { world, referee, deployment } = this;
    const deleted: string[] = [];
    for (let stacks = await referee.standing(); stacks.length > 0; stacks = await referee.standing()) {
      const left = stacks.find(
        (stack) => deleted.filter((id) => id === stack.rootId).length >= deletesFor(stacks),
      );
      if (left)
        throw new Violation('left behind', `${left.name} is ${left.action}_${left.status}: ${left.reason}`);
      await this.#send('the last delete', async (project) => {
        const stack = await project.stack(STACK);
        await stack.delete();
        deleted.push(stack.view.id);
      });
      await this.#untilStill();
    }
    await this.#untilStill();
    this.#isSweeping = false;
    await world.sleep(MARKER_MINUTES * MINUTE);
    await deployment.sweep();
    await referee.checkNothingIsLeft();
  }
}
