// An engine on a virtual clock, with one resource type whose calls are written down.
import { setImmediate } from 'node:timers/promises';
import {
  fromJs,
  toJs,
  type ActionContext,
  type Outcome,
  type ResourcePlugin,
  type ValueMap,
} from 'calor-engine';
import { onTestFinished } from 'vitest';
import type { InProcessOptions } from '../../infra/local/in-process.ts';
import { memoryHost } from '../support/host.ts';
import { VirtualClock } from '../support/virtual-clock.ts';

export const THING = 'Acme::Thing';

export function hot(resources: object, rest: object = {}): string {
  return JSON.stringify({ heat_template_version: '2021-04-16', resources, ...rest }, null, 1);
}

export function thing(properties: object = {}, rest: object = {}) {
  return { type: THING, properties, ...rest };
}

export function outputs(values: Record<string, unknown>) {
  return { outputs: Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value }])) };
}

export interface Given {
  files?: Record<string, string>;
  environment?: unknown;
  parameters?: object;
  [other: string]: unknown;
}

export function request(
  text: string | undefined,
  { files = {}, environment, parameters = {}, ...rest }: Given = {},
) {
  return {
    template: text === undefined ? undefined : { file: 'top.yaml', text },
    files: new Map(Object.entries(files)),
    environment: fromJs(environment),
    parameters: fromJs(parameters) as ValueMap,
    ...rest,
  };
}

export function world(overrides: Partial<InProcessOptions> = {}, more: ResourcePlugin[] = []) {
  const clock = new VirtualClock();
  const calls: string[] = [];
  /** What exists, by physical ID. */
  const things = new Map<string, { value?: string }>();
  /** Errors to throw, each once, by call such as "create a". */
  const faults = new Map<string, Error[]>();
  const ids = new Map<string, string>();

  const action =
    (verb: string, finish: (context: ActionContext, id: string) => object | void) =>
    (context: ActionContext): Outcome => {
      const { name, properties, token, progress, now, startedAt } = context;
      if (progress === undefined) calls.push(`${verb} ${name}`);
      const fault = faults.get(`${verb} ${name}`)?.shift();
      if (fault) throw fault;
      if (properties.list('fails')?.includes(verb))
        throw new Error(`cannot ${verb} ${properties.string('value') ?? name}`);
      if (verb === 'create' && !ids.has(token)) ids.set(token, `${name}-${ids.size + 1}`);
      const physicalId = context.physicalId ?? ids.get(token)!;
      if (verb === 'create') things.set(physicalId, {});
      const deadline = startedAt + (properties.section('takes').number(verb) ?? 0) * 1000;
      if (now < deadline)
        return { done: false, progress: null, seconds: Math.min(10, (deadline - now) / 1000), physicalId };
      return { done: true, physicalId, ...finish(context, physicalId) };
    };
  const store = ({ properties }: ActionContext, id: string) => {
    const value = properties.string('value');
    things.set(id, { value });
    return { attributes: { value: value ?? null } };
  };
  const inPlace = { update: 'in-place' } as const;
  const plugin: ResourcePlugin = {
    type: THING,
    simulatesItself: true,
    properties: {
      value: { type: 'string', ...inPlace },
      shape: { type: 'string' },
      name: { type: 'string' },
      serial: { type: 'string', update: 'forbidden' },
      fails: { type: 'list', ...inPlace },
      takes: { type: 'map', ...inPlace },
    },
    attributes: { value: {} },
    fixedName: (properties) => properties.string('name'),
    create: action('create', store),
    update: action('update', store),
    delete: action('delete', (_context, id) => void things.delete(id)),
    suspend: action('suspend', () => {}),
    resume: action('resume', () => {}),
    snapshot: action('snapshot', (_context, id) => ({ state: things.get(id)?.value ?? null })),
    restore: (context) =>
      action('restore', (_same, id) => void things.set(id, { value: context.snapshot as string }))(context),
    read: action('read', ({ properties }, id) => {
      if (!things.has(id)) throw Object.assign(new Error(`${id} does not exist`), { gone: true });
      const value = things.get(id)?.value ?? null;
      return {
        attributes: { value },
        drift: value === (properties.string('value') ?? null) ? {} : { value },
      };
    }),
  };

  const host = memoryHost({
    clock,
    settings: { plugins: [{ name: 'acme', resources: [plugin, ...more] }] },
    ...overrides,
  });
  onTestFinished(() => host.stop());
  const project = host.engine.project('default');
  const names = new Map<string, string>();
  const stack = (name = 'demo') => project.stack(names.get(name) ?? name);

  /** Lets everything run that does not wait for the clock. */
  async function drain() {
    let idle = false;
    void host.workflows.idle().then(() => (idle = true));
    // A writer that backs off waits for the clock from inside an invocation.
    for (let turns = 1; !idle; turns++) {
      await setImmediate();
      if (turns % 2000 === 0) clock.advanceToNext();
    }
  }

  async function until(condition: () => unknown) {
    const limit = clock.now() + 6 * 3600_000;
    for (await drain(); !(await condition()); await drain()) {
      if (!clock.advanceToNext() || clock.now() > limit) throw new Error('It never happened');
    }
  }

  async function pass(seconds: number) {
    let isOver = false;
    clock.after(seconds * 1000, () => (isOver = true));
    await until(() => isOver);
  }

  /** Waits until the stack is at rest, and gives its status. */
  async function settle(name = 'demo') {
    await until(async () => !(await stack(name)).view.busy);
    const { action: last, status } = (await stack(name)).view;
    return `${last}_${status}`;
  }

  async function begin(text: string | undefined, given?: Given, name = 'demo') {
    names.set(name, (await project.create(name, request(text, given))).view.id);
    await drain();
  }

  return {
    ...host,
    clock,
    project,
    things,
    faults,
    stack,
    drain,
    until,
    pass,
    settle,
    begin,
    /** The calls since the last time of asking. */
    calls: () => calls.splice(0),
    create: (text: string | undefined, given?: Given, name = 'demo') =>
      begin(text, given, name).then(() => settle(name)),
    update: async (text: string | undefined, given?: Given) =>
      (await stack()).update(request(text, given)).then(() => settle()),
    remove: async () => (await stack()).delete().then(() => settle()),
    reason: async (name = 'demo') => (await stack(name)).view.reason,
    statuses: async (name = 'demo') =>
      Object.fromEntries(
        (await (await stack(name)).resources({ depth: 9 })).map((view) => [
          [...view.parents, view.name].join('/'),
          `${view.action}_${view.status}`,
        ]),
      ),
    outputs: async (name = 'demo') =>
      Object.fromEntries(
        (await (await stack(name)).outputs()).map((output) => [
          output.name,
          output.error ?? toJs(output.value),
        ]),
      ),
  };
}
