// Compares the cloud with a version of the designs. The store only says which thing is which resource.
import { isDeepStrictEqual } from 'node:util';
import { instancesOf } from '../../shared/engine/runtime/resource-records.ts';
import type { Instance, ResourceRecord } from '../../shared/state/resource.ts';
import type { Store } from '../../shared/store/store.ts';
import type { Json } from '../../shared/values/values.ts';
import type { Cloud, Thing } from './cloud.ts';
import { frontOf, isFile, PARAMETER, type Part, type Version } from './designs.ts';
import { Violation } from './world.ts';

export async function recordsOf(store: Store, stackId: string): Promise<ResourceRecord[]> {
  const stack = await store.stack(stackId);
  return stack ? (await store.dataOf(stack)).resources() : [];
}

/** The things that an instance stands for and that still exist, those in its nested stacks included. */
export async function thingsOf(store: Store, cloud: Cloud, instance: Instance): Promise<Thing[]> {
  const { nested, physicalId, pending } = instance;
  if (nested && physicalId) return thingsIn(store, cloud, physicalId);
  return cloud.alive().filter(({ id, origin }) => id === physicalId || origin.token === pending?.token);
}

export async function thingsIn(store: Store, cloud: Cloud, stackId: string): Promise<Thing[]> {
  const instances = (await recordsOf(store, stackId)).flatMap(instancesOf);
  return (await Promise.all(instances.map((instance) => thingsOf(store, cloud, instance)))).flat();
}

interface Parameters {
  readonly size: string;
  readonly link: string;
}

interface Found {
  readonly id: string;
  readonly state: Json;
}

type Siblings = ReadonlyMap<string | undefined, Found>;

function differs(path: string, how: string): Violation {
  return new Violation('differs from the template', `${path} ${how}`);
}

/** Throws at the first difference, and otherwise notes the things and stacks that it has accounted for. */
export class Comparison {
  readonly things = new Set<string>();
  readonly stacks = new Set<string>();
  /** By a stack's ID, the thing that it offers to stand on. */
  readonly #fronts = new Map<string, string>();

  constructor(
    private readonly store: Store,
    private readonly cloud: Cloud,
    private readonly version: Version,
  ) {}

  /** Gives the state of each part. A group's members refer to the group's siblings, which are `outer`. */
  async stack(
    path: string,
    stackId: string,
    parts: readonly Part[],
    parameters: Parameters,
    outer?: Siblings,
  ): Promise<Json[]> {
    this.stacks.add(stackId);
    const stack = await this.store.stack(stackId);
    if (stack?.status !== 'COMPLETE') throw differs(path, `is ${stack?.action}_${stack?.status}`);
    const records = await recordsOf(this.store, stackId);
    const wanted = new Set(parts.map(({ name }) => name));
    const extra = records.find(
      ({ name, current, retired }) => retired.length > 0 || (current && !wanted.has(name)),
    );
    if (extra) throw differs(`${path}/${extra.name}`, 'has an instance that should be gone');
    const found = new Map<string | undefined, Found>();
    for (const part of parts) {
      const here = `${path}/${part.name}`;
      const instance = records.find(({ name }) => name === part.name)?.current;
      if (instance?.physicalId === undefined || instance.status !== 'COMPLETE' || instance.pending)
        throw differs(here, `is ${instance ? `${instance.action}_${instance.status}` : 'missing'}`);
      const id = instance.physicalId;
      const state = await this.#part(here, id, part, outer ?? found, parameters);
      found.set(part.name, { id: this.#fronts.get(id) ?? id, state });
    }
    this.#fronts.set(stackId, found.get(frontOf(parts)?.name)?.id ?? '');
    return [...found.values()].map(({ state }) => state);
  }

  async #part(
    path: string,
    id: string,
    part: Part,
    siblings: Siblings,
    parameters: Parameters,
  ): Promise<Json> {
    const idOf = (name?: string): string =>
      name === PARAMETER ? parameters.link : (siblings.get(name)?.id ?? '');
    const size = part.size === PARAMETER ? parameters.size : part.size;
    const { type, group, zone } = part;
    if (group) {
      const members = Array.from({ length: group.count }, (_, index) => ({
        ...part,
        name: String(index),
        group: undefined,
      }));
      return this.stack(path, id, members, parameters, siblings);
    }
    if (isFile(type))
      return (
        (await this.stack(path, id, this.version[type].parts, { size, link: idOf(part.link) })).at(-1) ??
        'empty'
      );
    const thing = this.cloud.things.get(id);
    const note = siblings.get(part.note)?.state ?? null;
    const name = type === 'Named' ? thing?.origin.stackId : '';
    const wanted = ['ready', type, { zone, base: idOf(part.base), name, size, link: idOf(part.link), note }];
    const real = [thing?.state, thing?.origin.kind, thing?.settings];
    if (!isDeepStrictEqual(real, wanted))
      throw differs(path, `is ${id} ${JSON.stringify(real)}, not ${JSON.stringify(wanted)}`);
    this.things.add(id);
    return `${id} ${size}`;
  }
}
