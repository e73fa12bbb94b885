// A plan is true: the run does nothing that it ruled out, and all that it stated as certain.
// PLAN_SEEDS=500-2000 tries other seeds.
import { toJs, type ActionContext, type ResourcePlugin } from 'calor-engine';
import { isDeepStrictEqual } from 'node:util';
import { expect, test } from 'vitest';
import type { ChangeView, PlanView } from '../../shared/protocol/views.ts';
import { chance, PARTS, RandomStack } from './random-stacks.ts';
import { hot, outputs, request, thing, world } from './world.ts';

const [FIRST = 1, LAST = FIRST] = (process.env.PLAN_SEEDS ?? '1-30').split('-').map(Number);
const VERSIONS = 3;
const KEYS = ['value', 'shape', 'name', 'serial'];

type Settings = Record<string, string | undefined>;

/** The parts that exist, and the calls made on them. */
class Cloud {
  readonly parts = new Map<string, Settings>();
  calls: [verb: string, id: string][] = [];
  fails: (verb: string, name: string) => boolean = () => false;
  #made = 0;

  plugin(type: string): ResourcePlugin {
    const action = (verb: string) => (context: ActionContext) => {
      const { name, properties, physicalId = `id${++this.#made}` } = context;
      if (this.fails(verb, name)) throw new Error('out of luck');
      this.calls.push([verb, physicalId]);
      if (verb === 'delete') this.parts.delete(physicalId);
      else this.parts.set(physicalId, Object.fromEntries(KEYS.map((key) => [key, properties.string(key)])));
      return { done: true as const, physicalId, attributes: { value: properties.string('value') ?? null } };
    };
    return {
      type,
      properties: {
        value: { type: 'string', update: 'in-place' },
        shape: { type: 'string' },
        name: { type: 'string' },
        serial: { type: 'string', update: 'forbidden' },
      },
      attributes: { value: {} },
      fixedName: (properties) => properties.string('name'),
      create: action('create'),
      update: action('update'),
      delete: action('delete'),
      ...(type === PARTS[1] && {
        foresee: ({ properties }) => ({ attributes: { value: properties.string('value') ?? null } }),
      }),
    };
  }
}

interface Picture {
  /** Physical IDs, by path. */
  readonly ids: Map<string, string | undefined>;
  readonly parts: Map<string, Settings>;
  readonly outputs: Record<string, unknown>;
}

interface Run {
  readonly plan: PlanView;
  readonly before: Picture;
  readonly after: Picture;
  readonly calls: Cloud['calls'];
}

const pathOf = ({ parents, name }: Pick<ChangeView, 'parents' | 'name'>) => [...parents, name].join('/');

/** What the run did that the plan had ruled out. This holds even if the run fails. */
function surprises({ plan: { resources }, before, after, calls }: Run): string[] {
  const mayUpdate = ({ change, certain }: ChangeView) =>
    change === 'update' || (change === 'replace' && !certain);
  const isOpen = (path = '') =>
    resources.some((view) => view.contentsUnknown && path.startsWith(`${pathOf(view)}/`));
  const isForeseen = (verb: string, id: string) => {
    const views = resources.filter(({ current }) => current?.physicalId === id);
    if (verb === 'delete')
      return views.some(({ change, retained }) => ['delete', 'replace'].includes(change) && !retained);
    if (verb === 'update') return views.some((view) => mayUpdate(view) || isOpen(pathOf(view)));
    const [path] = [...after.ids].find(([, other]) => other === id) ?? [];
    const isMade = (view: ChangeView) => pathOf(view) === path && ['create', 'replace'].includes(view.change);
    return isOpen(path) || resources.some(isMade);
  };
  // After a failure, what was made in a nested stack that did not take its place is not listed.
  const isListed = (id: string) => before.parts.has(id) || [...after.ids.values()].includes(id);
  return calls.filter(([verb, id]) => isListed(id) && !isForeseen(verb, id)).map((call) => call.join(' '));
}

function isKept({ change, current, retained, type, ...view }: ChangeView, run: Run): boolean {
  const { before, after, calls } = run;
  const [old, now] = [current?.physicalId, after.ids.get(pathOf(view))];
  const verbs = calls.filter(([, id]) => id === old).map(([verb]) => verb);
  const isPart = old !== undefined && before.parts.has(old);
  const isGone =
    ![...after.ids.values()].includes(old) && (!isPart || after.parts.has(old) === Boolean(retained));
  const isNew = now !== undefined && ![...before.ids.values(), ...before.parts.keys()].includes(now);
  if (change === 'refuse') return false;
  if (change === 'create') return isNew;
  if (change === 'replace') return isNew && isGone;
  if (change === 'delete') return old === undefined || isGone;
  // A policy is the engine's own, and needs no call.
  const isNote = view.differences.length > 0 && view.differences.every(({ section }) => section === 'policy');
  if (isNote && verbs.length === 0) return now === old;
  return now === old && verbs.join() === (change === 'update' && PARTS.includes(type) ? 'update' : '');
}

/** The properties that are not as the plan said. One that it showed no difference for is to stay as it was. */
function wrongValues(view: ChangeView, { before, after }: Run): string[] {
  const was = view.change === 'create' ? undefined : before.parts.get(view.current?.physicalId ?? '');
  const is = after.parts.get(after.ids.get(pathOf(view)) ?? '');
  if (!is || view.change === 'delete') return [];
  return KEYS.filter((key) => {
    const difference = view.differences.find(({ path }) => (path[0] ?? key) === key);
    if (!difference) return is[key] !== (was ? was[key] : view.properties.get(key));
    return (was && difference.before !== was[key]) || (!difference.unknown && difference.after !== is[key]);
  }).map((key) => `${key} of ${pathOf(view)}`);
}

/** What the plan stated that a complete run did not bear out. */
function brokenPromises(run: Run): string[] {
  const { plan, before, after } = run;
  const wrongOutputs = plan.outputs.filter(({ name, change, unknown, after: value = null }) => {
    const promised = change === 'none' ? before.outputs[name] : toJs(value);
    return !unknown && !isDeepStrictEqual(after.outputs[name], promised);
  });
  return [
    ...plan.resources
      .filter((view) => view.certain && !isKept(view, run))
      .map((view) => `${view.change} ${pathOf(view)}`),
    ...plan.resources.flatMap((view) => wrongValues(view, run)),
    ...wrongOutputs.map(({ name }) => `output ${name}`),
  ];
}

function leftToDo({ resources }: PlanView): string[] {
  return resources.filter(({ change }) => change !== 'none').map((view) => `still to do: ${pathOf(view)}`);
}

function featuresOf({ resources }: PlanView): string[] {
  const flags = ['retained', 'leftover', 'movedFrom', 'contentsUnknown'] as const;
  return resources.flatMap((view) => [
    `${view.certain ? 'will' : 'may'} ${view.change}`,
    ...flags.filter((flag) => view[flag]),
  ]);
}

/** Takes one stack through its versions, of which some meet with failures. Gives what the plans had in them. */
async function play(seed: number): Promise<string[]> {
  const cloud = new Cloud();
  const w = world(
    {},
    PARTS.map((type) => cloud.plugin(type)),
  );
  const picture = async (): Promise<Picture> => ({
    ids: new Map(
      (await (await w.stack()).resources({ depth: 9 })).map((view) => [pathOf(view), view.physicalId]),
    ),
    parts: new Map(cloud.parts),
    outputs: await w.outputs(),
  });
  const features: string[] = [];
  let before: Picture = { ids: new Map(), parts: new Map(), outputs: {} };
  let earlier: RandomStack | undefined;
  for (let version = 0; version <= VERSIONS; version++) {
    const where = `seed ${seed}, version ${version}`;
    const stack = new RandomStack(seed, version);
    const { text, files, parameters } = stack;
    // After a failure, the place that a move leads to may still be taken.
    const moved = (earlier ? stack.movesSince(earlier) : []).filter(
      ({ from, to }) => !before.ids.has(to) || from.startsWith(`${to}/`),
    );
    const given = { files, parameters, environment: { moved } };
    const isUnlucky = version < VERSIONS && chance(seed, version, 'unlucky') < 0.3;
    cloud.fails = (verb, name) => isUnlucky && chance(seed, version, verb, name) < 0.2;
    cloud.calls = [];

    const asked = request(text, given);
    const plan = await (earlier
      ? (await w.stack()).plan(asked, { save: true })
      : w.project.plan('demo', asked, { save: true }));
    expect(cloud.calls, `${where}: planning`).toEqual([]);
    // A saved plan that shows a refusal is not run at all. With its approval, it runs as far as that.
    const isRefused = plan.resources.some(({ change, certain }) => change === 'refuse' && certain);
    const status = await (isRefused
      ? w.update(text, { ...given, approval: plan.approval })
      : w.project.apply(plan.id!).then(() => w.settle()));
    const run = { plan, before, after: await picture(), calls: cloud.calls };

    expect(surprises(run), `${where}: ruled out`).toEqual([]);
    const faults = status.endsWith('_COMPLETE')
      ? [...brokenPromises(run), ...leftToDo(await (await w.stack()).plan(asked))]
      : [await w.reason()].filter((reason) => !excusesOf(plan).test(reason));
    expect(faults, `${where}: ${status}`).toEqual([]);
    features.push(...featuresOf(plan));
    [before, earlier] = [run.after, stack];
  }
  await w.stop();
  return features;
}

/** A run may fail by bad luck, or by a refusal that the plan showed or left open. */
function excusesOf({ resources }: PlanView): RegExp {
  const mayRefuse = resources.some(
    ({ change, contentsUnknown, cause }) =>
      change === 'refuse' || contentsUnknown || cause?.includes('would be refused'),
  );
  return mayRefuse ? /out of luck|cannot be changed|would have the same name/ : /out of luck/;
}

test('plans of random changes to random nested stacks are true', async () => {
  const seen = new Set<string>();
  for (let seed = FIRST; seed <= LAST; seed++) for (const feature of await play(seed)) seen.add(feature);
  const changes = ['create', 'update', 'replace', 'delete'].flatMap((kind) => [
    `will ${kind}`,
    `may ${kind}`,
  ]);
  const wanted = [
    ...changes,
    'will none',
    'will refuse',
    'retained',
    'leftover',
    'movedFrom',
    'contentsUnknown',
  ];
  expect(wanted.filter((feature) => !seen.has(feature))).toEqual([]);
});

test("changing one input of a child shows no replacement in a sibling that reads the child's other outputs", async () => {
  const child = hot(
    { db: thing({ shape: { get_param: 'size' } }), network: thing({ value: 'net' }) },
    {
      parameters: { size: { type: 'string' } },
      ...outputs({ db: { get_resource: 'db' }, network: { get_resource: 'network' } }),
    },
  );
  const top = (size: string) =>
    hot({
      app: { type: 'child.yaml', properties: { size } },
      sibling: thing({ shape: { get_attr: ['app', 'network'] } }),
      client: thing({ shape: { get_attr: ['app', 'db'] } }),
    });
  const files = { 'child.yaml': child };
  const w = world();
  await w.create(top('small'), { files });
  w.calls();

  const { resources, approval } = await (await w.stack()).plan(request(top('large'), { files }));
  expect(Object.fromEntries(resources.map((view) => [pathOf(view), [view.change, view.certain]]))).toEqual({
    app: ['update', true],
    'app/db': ['replace', true],
    'app/network': ['none', true],
    sibling: ['none', true],
    client: ['replace', false],
  });
  expect(await w.update(top('large'), { files, approval })).toBe('UPDATE_COMPLETE');
  expect(w.calls().sort()).toEqual(['create client', 'create db', 'delete client', 'delete db']);
});
