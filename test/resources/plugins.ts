// Calls resource plugins as the engine would, with no store.
import { createHash } from 'node:crypto';
import { convertProperties } from '../../shared/definition/convert-properties.ts';
import { Properties } from '../../shared/definition/properties.ts';
import type {
  ActionContext,
  ChildContext,
  Member,
  MemberDefinition,
  NestedPlugin,
  PropertySchemas,
  ResourcePlugin,
  ResourceType,
  Sibling,
} from '../../shared/definition/resource-plugin.ts';
import { builtIns } from '../../shared/builtins/index.ts';
import { EMPTY_MAP, fromJs, identical, type Json, type ValueMap } from '../../shared/values/values.ts';
import { definitionOf } from '../support/evaluate.ts';

const stack = definitionOf('heat_template_version: 2021-04-16');

function find(type: string) {
  const found = builtIns.resources?.find((candidate) => candidate.type === type);
  if (!found) throw new Error(`No type ${type}`);
  return found;
}

export const plugin = (type: string) => find(type) as Required<ResourcePlugin>;
export const nested = (type: string) => find(type) as Required<NestedPlugin>;

let draws = 0;
const random = (length: number) =>
  createHash('shake128', { outputLength: length }).update(String(draws++)).digest();

function converted(schemas: PropertySchemas, given: object) {
  const reporter = {
    constraints: new Map(),
    isSecret: () => false,
    report(_code: string, problem: string, path: readonly unknown[]) {
      throw new Error(`${path.join('.')} ${problem}`);
    },
  };
  return new Properties(convertProperties(fromJs(given) as ValueMap, schemas, reporter));
}

const records = new Map<string, never>();

function collection(name: string) {
  const get = (key: string) => records.get(`${name} ${key}`);
  return {
    get: async (key: string) => get(key),
    list: async () => [],
    change: async (key: string, edit) =>
      records.set(`${name} ${key}`, edit(get(key)) as never).get(`${name} ${key}`),
  };
}

export function contextOf(
  type: ResourceType,
  given: object,
  more: Partial<ActionContext> = {},
): ActionContext {
  return {
    name: 'it',
    stack,
    properties: converted(type.properties, given),
    metadata: EMPTY_MAP,
    physicalId: undefined,
    state: undefined,
    now: 0,
    signalUrl: undefined,
    random,
    sibling: async () => undefined,
    collection,
    token: '00000000-0000-4000-8000-0123456789ab',
    progress: undefined,
    startedAt: 0,
    ...more,
  };
}

export function siblingOf(type: ResourceType, given: object, more: Partial<Sibling> = {}): Sibling {
  const properties = converted(type.properties, given);
  const rest = { action: 'CREATE', status: 'COMPLETE', state: undefined, attributes: EMPTY_MAP } as const;
  return { name: 'other', type: type.type, properties, ...rest, ...more };
}

export interface Stage {
  created: string[];
  updated: string[];
  deleted: string[];
  /** Members that the stage leaves alone. */
  untouched: number;
  pause?: number;
}

/** A group whose every stage succeeds. */
export class Group {
  members: Member[] = [];
  state: Json | undefined;

  constructor(readonly type: NestedPlugin) {}

  get names() {
    return this.members.map(({ name }) => name);
  }

  apply(given: object, policy: object = {}): Stage[] {
    const { type } = this;
    const fixed = {
      name: 'group',
      stack,
      purpose: this.state === undefined ? 'create' : 'update',
      properties: converted(type.properties, given),
      previous: undefined,
      updatePolicy: converted(typeof type.updatePolicy === 'object' ? type.updatePolicy : {}, policy),
      now: 0,
      random,
    } as const;
    const stages: Stage[] = [];
    let progress: ChildContext['progress'];
    do {
      if (stages.length > 100) throw new Error('The stages do not end');
      const child = type.child({ ...fixed, state: this.state, progress, members: this.members, spares: [] });
      if (!('members' in child.template)) throw new Error('Not a group');
      stages.push({ ...this.#become(child.template.members), pause: child.next?.pauseSeconds });
      this.state = JSON.parse(JSON.stringify(child.state ?? null));
      progress = child.next?.progress;
    } while (progress !== undefined);
    return stages;
  }

  #become(wanted: ReadonlyMap<string, MemberDefinition>): Stage {
    const before = new Map(this.members.map(({ name, definition }) => [name, definition.properties ?? null]));
    const names = [...wanted.keys()];
    const created = names.filter((name) => !before.has(name));
    const updated = names.filter(
      (name) =>
        before.has(name) && !identical(before.get(name) ?? null, wanted.get(name)?.properties ?? null),
    );
    const deleted = this.names.filter((name) => !wanted.has(name));
    const rest = { action: 'CREATE', status: 'COMPLETE', physicalId: undefined, createdAt: 0 } as const;
    this.members = [...wanted].map(([name, definition]) => ({
      name,
      definition,
      referenceId: `id-${name}`,
      ...rest,
    }));
    return { created, updated, deleted, untouched: names.length - created.length - updated.length };
  }
}
