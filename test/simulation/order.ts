// Holds each request to the order of the designs. The cloud itself sees only references, and not `depends_on`.
import { instancesOf } from '../../shared/engine/runtime/resource-records.ts';
import type { Instance } from '../../shared/state/resource.ts';
import type { StackRecord } from '../../shared/state/stack.ts';
import type { Store } from '../../shared/store/store.ts';
import type { Cloud } from './cloud.ts';
import { recordsOf, thingsOf } from './contents.ts';
import { dependenciesOf, type Design } from './designs.ts';
import { Violation } from './world.ts';

function needs({ parts }: Design, name: string): string[] | undefined {
  const part = parts.find((candidate) => candidate.name === name);
  return part && dependenciesOf(part);
}

export class Order {
  /** For each stack, the designs that it may have instances of: those since it was last in line with one. */
  readonly #history = new Map<string, Set<Design>>();

  constructor(
    private readonly store: Store,
    private readonly cloud: Cloud,
    private readonly designs: ReadonlyMap<string | undefined, Design>,
  ) {}

  see({ id, description, operation }: StackRecord, isInLine: boolean): void {
    const design = this.designs.get(description);
    const earlier = isInLine && !operation.hasLeftovers ? [] : (this.#history.get(id) ?? []);
    if (design) this.#history.set(id, new Set([...earlier, design]));
  }

  /** Checks an action on an instance, and those on the nested stacks that it is part of. */
  async check(stack: StackRecord, name: string, instance: Instance): Promise<void> {
    // An action that an earlier operation recorded was ordered by that operation's graph.
    if (instance.pending?.operation !== stack.operation.number) return;
    await (stack.operation.phase === 'apply'
      ? this.#checkApply(stack, name)
      : this.#checkCleanup(stack, name));
    const parent = stack.parent && (await this.store.stack(stack.parent.stackId));
    if (!parent || !stack.parent) return;
    const { resource, orderNumber } = stack.parent;
    const owner = (await recordsOf(this.store, parent.id))
      .flatMap(instancesOf)
      .find(({ physicalId, nested }) => physicalId === stack.id && nested?.orderNumber === orderNumber);
    if (owner) await this.check(parent, resource, owner);
  }

  async #checkApply(stack: StackRecord, name: string): Promise<void> {
    const design = this.designs.get(stack.description);
    if (!design) return;
    const records = await recordsOf(this.store, stack.id);
    for (const needed of needs(design, name) ?? []) {
      const instance = records.find((record) => record.name === needed)?.current;
      // What a nested stack has yet to delete may be in any state.
      const child = instance?.nested?.leftovers && (await this.store.stack(instance.physicalId!));
      const things = instance && !child ? await thingsOf(this.store, this.cloud, instance) : [];
      const isThere =
        instance?.status === 'COMPLETE' &&
        (child ?? instance).status === 'COMPLETE' &&
        (instance.nested || things.length === 1);
      if (!isThere || things.some(({ state }) => state !== 'ready'))
        throw new Violation('dependency order', `${stack.name}/${name} does not wait for ${needed}`);
    }
  }

  async #checkCleanup(stack: StackRecord, name: string): Promise<void> {
    const history = [...(this.#history.get(stack.id) ?? [])];
    const isEmptied = stack.action === 'DELETE' || stack.vacant;
    const kept = isEmptied ? undefined : this.designs.get(stack.description);
    // Where the designs disagree about the order, only the cloud's references can decide.
    const below = new Set([name]);
    for (const lower of below)
      for (const design of history) for (const next of needs(design, lower) ?? []) below.add(next);
    for (const record of await recordsOf(this.store, stack.id)) {
      const needed = history
        .map((design) => needs(design, record.name))
        .filter((names) => names !== undefined);
      if (below.has(record.name) || needed.length === 0 || !needed.every((names) => names.includes(name)))
        continue;
      for (const obsolete of kept && needs(kept, record.name) ? record.retired : instancesOf(record)) {
        if ((await thingsOf(this.store, this.cloud, obsolete)).length > 0)
          throw new Violation('dependency order', `${stack.name}/${name} is deleted before ${record.name}`);
      }
    }
  }
}
