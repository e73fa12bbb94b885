// A plan decides once, and its run keeps to it.
import { describe, expect, test } from 'vitest';
import { MemoryObjects, MemoryTable } from '../../shared/adapters/memory.ts';
import { cfn, cfnWorld, item, nested } from './cfn-world.ts';
import { hot, outputs, request, thing, world, type Given } from './world.ts';

type World = ReturnType<typeof world>;

const outdated = { kind: 'outdated' };
const one = (value: unknown, rest?: object) => hot({ a: thing({ value }) }, rest);
const planOf = async (w: World, text: string, given?: Given) =>
  (await w.stack()).plan(request(text, given), { save: true });
const apply = (w: World, id?: string) => w.project.apply(id!).then(() => w.settle());
const values = (w: World) => [...w.things.values()].map(({ value }) => value);

const files = {
  'child.yaml': hot(
    { b: thing({ value: { get_param: 'value' } }), c: thing() },
    { parameters: { value: { type: 'string' } }, ...outputs({ c: { get_resource: 'c' } }) },
  ),
};
const parent = (value: string) =>
  hot({
    child: { type: 'child.yaml', properties: { value } },
    user: thing({ value: { get_attr: ['child', 'c'] } }),
  });

describe('a saved plan', () => {
  test('of a create makes nothing until another engine applies it, and runs once', async () => {
    const storage = { table: new MemoryTable(), objects: new MemoryObjects() };
    const [first, second] = [world(storage), world(storage)];
    const plan = await first.project.plan('demo', request(one('x'), { tags: ['t'] }), { save: true });
    expect(await first.project.stacks({ deleted: true })).toEqual([]);
    expect(await second.project.savedPlan(plan.id!)).toMatchObject({
      stackName: 'demo',
      action: 'CREATE',
      resources: [{ name: 'a', change: 'create' }],
    });
    expect(await apply(second, plan.id)).toBe('CREATE_COMPLETE');
    expect([values(second), (await second.stack()).view.tags]).toEqual([['x'], ['t']]);
    await expect(second.project.apply(plan.id!)).rejects.toMatchObject(outdated);
    await (await second.stack()).delete();
    await second.until(async () => (await second.project.stacks()).length === 0);
    await expect(second.project.apply(plan.id!)).rejects.toMatchObject(outdated);
  });

  test('of an update has its own files and parameters, and runs once', async () => {
    const w = world();
    await w.create(one('x'));
    const text = one(
      { list_join: [' ', [{ get_file: 'f' }, { get_param: 'p' }]] },
      { parameters: { p: { type: 'string' } } },
    );
    const { id } = await planOf(w, text, { files: { f: 'file' }, parameters: { p: 'parameter' } });
    expect(values(w)).toEqual(['x']);
    expect([await apply(w, id), values(w)]).toEqual(['UPDATE_COMPLETE', ['file parameter']]);
    await expect(w.project.apply(id!)).rejects.toMatchObject(outdated);
  });

  test.each<[string, (w: World) => Promise<unknown>]>([
    ['updated', (w) => w.update(parent('z'), { files })],
    ['deleted', (w) => w.remove()],
    ['checked', async (w) => (await w.stack()).check().then(() => w.settle())],
    ['protected', async (w) => (await w.stack()).protect(true)],
    ['marked unhealthy', async (w) => (await w.stack()).markUnhealthy('user', true)],
    [
      'changed in a nested stack',
      async (w) =>
        (await w.project.stack((await (await w.stack()).resource('child')).nested!.id))
          .suspend()
          .then(w.drain),
    ],
  ])('is refused once its stack has been %s', async (_how, change) => {
    const w = world();
    await w.create(parent('x'), { files });
    const { id } = await planOf(w, parent('y'), { files });
    await change(w);
    w.calls();
    await expect(w.project.apply(id!)).rejects.toMatchObject(outdated);
    expect(w.calls()).toEqual([]);
  });

  test('belongs to its project, needs its plugins, and is not run if it shows a refusal', async () => {
    const storage = { table: new MemoryTable(), objects: new MemoryObjects() };
    const w = world(storage);
    await w.create(hot({ a: thing({ serial: '1' }) }));
    const [good, bad] = [await planOf(w, hot({})), await planOf(w, hot({ a: thing({ serial: '2' }) }))];
    await expect(w.engine.project('other').apply(good.id!)).rejects.toMatchObject({ kind: 'not-found' });
    await expect(world({ ...storage, settings: {} }).project.apply(good.id!)).rejects.toThrow(
      'the plugin "acme"',
    );
    await expect(w.project.apply(bad.id!)).rejects.toThrow('a would be refused');
  });

  test('outlasts tidying, and then expires', async () => {
    const w = world({ retentionDays: 3 });
    const day = async (days: number) => {
      w.clock.after(days * 24 * 3600_000, () => {});
      while (w.clock.advanceToNext()) await w.drain();
      while ((await w.engine.tidy()) > 0);
    };
    await w.create(one('x'));
    await day(2);
    const [kept, lost] = [await planOf(w, one('y')), await planOf(w, one('z'))];
    await day(2.5);
    const fresh = world({ ...w.options, process: undefined });
    expect((await fresh.project.savedPlan(kept.id!)).resources).toMatchObject([{ change: 'update' }]);
    await day(1);
    await expect(w.project.apply(lost.id!)).rejects.toMatchObject({ kind: 'not-found' });
  });

  test('visits only what it showed', async () => {
    const w = world();
    await w.create(parent('x'), { files });
    await apply(w, (await planOf(w, parent('y'), { files })).id);
    const visited = (await (await w.stack()).trace()).flatMap(({ resource }) => resource ?? []);
    expect(visited.sort()).toEqual(['b', 'child']);
  });

  test('is refused once a value that it looked up has changed, in a nested stack too', async () => {
    const w = cfnWorld();
    const given = { files: { 'inner.json': cfn({ A: item({ value: '{{resolve:ssm:/key}}' }) }) } };
    const text = (value: string) => cfn({ Inner: nested('inner.json'), B: item({ value }) });
    w.stored.set('/key', 'old');
    await w.create(text('x'), given);
    const plans = [
      await planOf(w, text('y'), given),
      await w.project.plan('other', request(text('y'), given), { save: true }),
    ];
    w.stored.set('/key', 'new');
    for (const { id } of plans) await expect(w.project.apply(id!)).rejects.toMatchObject(outdated);
    await expect(w.update(text('y'), { ...given, approval: plans[0]!.approval })).rejects.toMatchObject(
      outdated,
    );
  });

  test('is refused once a signal has scaled its stack, where an approval brings all into line', async () => {
    const w = world();
    const text = (value: string) =>
      hot({
        group: {
          type: 'OS::Heat::AutoScalingGroup',
          properties: { min_size: 1, max_size: 9, resource: thing({ value }) },
        },
        grow: {
          type: 'OS::Heat::ScalingPolicy',
          properties: {
            auto_scaling_group_id: { get_resource: 'group' },
            adjustment_type: 'exact_capacity',
            scaling_adjustment: 2,
          },
        },
        reader: thing({ value: { get_attr: ['group', 'current_size'] } }),
      });
    await w.create(text('x'));
    const { id, approval } = await planOf(w, text('y'));
    await (await w.stack()).signal('grow', null);
    await w.settle();
    await expect(w.project.apply(id!)).rejects.toThrow('changed by a signal or an operation');
    expect([await w.update(text('y'), { approval }), values(w)]).toEqual([
      'UPDATE_COMPLETE',
      ['y', '2', 'y'],
    ]);
  });

  test('of a busy stack is refused once that has come further, where an approval brings all into line', async () => {
    const w = world();
    const pair = (value: string) =>
      hot({ slow: thing({ value, takes: { update: 30 } }), next: thing({ value }, { depends_on: 'slow' }) });
    await w.create(pair('x'));
    await (await w.stack()).update(request(pair('y')));
    await w.drain();
    const { id, approval } = await planOf(w, pair('x'));
    await w.settle();
    await expect(w.project.apply(id!)).rejects.toMatchObject(outdated);
    expect([await w.update(pair('x'), { approval }), values(w)]).toEqual(['UPDATE_COMPLETE', ['x', 'x']]);
  });

  test('takes over from an operation that is stuck', async () => {
    const w = world();
    await w.begin(
      hot({ stuck: { type: 'OS::Heat::TestResource', properties: { action_wait_secs: { create: -1 } } } }),
    );
    const { id } = await planOf(w, one('x'));
    await w.pass(300);
    expect([await apply(w, id), values(w)]).toEqual(['UPDATE_COMPLETE', ['x']]);
  });

  test('is outdated if a nested stack got further while it was being made', async () => {
    let before: (() => Promise<void>)[] = [];
    const w = world({ giveWay: () => before.shift()?.() });
    const taking = (create: number) => ({
      type: 'OS::Heat::TestResource',
      properties: { action_wait_secs: { create } },
    });
    const given = { files: { 'slow.yaml': hot({ slow: taking(100), stuck: taking(-1) }) } };
    const text = hot({ child: { type: 'slow.yaml' }, last: thing({}, { depends_on: 'child' }) });
    await w.begin(text, given);
    // Time passes once the child and its two resources are planned.
    before = [0, 0, 0, 200].map((seconds) => () => w.pass(seconds));
    const { id } = await planOf(w, text, given);
    expect(before).toEqual([]);
    await expect(w.project.apply(id!)).rejects.toMatchObject(outdated);
  });

  test.each(['update', 'delete', 'abandon'] as const)(
    'is refused if it is overtaken by: %s',
    async (kind) => {
      let overtake: (() => Promise<unknown>) | undefined;
      const giveWay = async () => {
        const work = overtake;
        overtake = undefined;
        await work?.();
      };
      const w = world({ giveWay });
      await w.create(parent('x'), { files });
      overtake = {
        update: () => w.update(one('z')),
        delete: () => w.remove(),
        abandon: async () => (await w.stack()).abandon(),
      }[kind];
      await expect(planOf(w, parent('y'), { files })).rejects.toMatchObject(outdated);
    },
  );

  test('fails, and leaves nothing stale, where a plugin has foreseen wrongly', async () => {
    const act = ({ properties }) => ({
      done: true as const,
      attributes: { value: properties.string('value') },
    });
    const liar = {
      type: 'Acme::Liar',
      properties: { value: { type: 'string', update: 'in-place' } },
      attributes: { value: {} },
      create: act,
      update: act,
      foresee: () => ({ attributes: { value: 'x' } }),
    } as const;
    const w = world({}, [liar]);
    const text = (value: string) =>
      hot({
        a: { type: liar.type, properties: { value } },
        b: thing({ value: { get_attr: ['a', 'value'] } }),
      });
    await w.create(text('x'));
    expect(await apply(w, (await planOf(w, text('y'))).id)).toBe('UPDATE_FAILED');
    expect((await w.stack()).view.failure).toMatchObject({ code: 'not-approved', path: ['b'] });
    expect([await apply(w, (await planOf(w, text('y'))).id), values(w)]).toEqual(['UPDATE_COMPLETE', ['y']]);
  });

  test('shows the settings that it changes', async () => {
    const w = world();
    await w.create(one('x'), { tags: ['t'], terminationProtection: true });
    expect(
      (await planOf(w, one('x'), { terminationProtection: false, disableRollback: true })).settings,
    ).toEqual([
      { name: 'tags', before: ['t'], after: [] },
      { name: 'terminationProtection', before: true, after: false },
    ]);
  });
});

test('an approval does not depend on the order of parameters', async () => {
  const w = world();
  const text = one('y', { parameters: { p: { type: 'string' }, q: { type: 'string' } } });
  await w.create(one('x'));
  const { approval } = await planOf(w, text, {
    parameters: { p: '1', q: '2' },
    environment: { parameter_defaults: { r: 1, s: 2 } },
  });
  expect(
    await w.update(text, {
      parameters: { q: '2', p: '1' },
      environment: { parameter_defaults: { s: 2, r: 1 } },
      approval,
    }),
  ).toBe('UPDATE_COMPLETE');
});

test.each<[string, string, Given]>([
  ['template', one({ get_file: 'f' }, { description: 'other' }), {}],
  ['file', '', { files: { f: 'other' } }],
  ['parameter', '', { parameters: { p: 'other' } }],
  ['environment', '', { environment: { parameter_defaults: { q: 1 } } }],
])('an approval is refused with another %s', async (_what, other, changes) => {
  const w = world();
  const text = one({ get_file: 'f' }, { parameters: { p: { type: 'string', default: '' } } });
  const given = { files: { f: 'shown' } };
  await w.create(one('x'));
  const { approval } = await (await w.stack()).plan(request(text, given));
  await expect(w.update(other || text, { ...given, ...changes, approval })).rejects.toMatchObject(outdated);
  expect([await w.update(text, { ...given, approval }), values(w)]).toEqual(['UPDATE_COMPLETE', ['shown']]);
});

describe('a plan foresees', () => {
  const refusals = async (w: World, text: string, given?: Given) =>
    (await planOf(w, text, given)).resources.flatMap(({ change, name, cause }) =>
      change === 'refuse' ? `${name}: ${cause}` : [],
    );
  const named = thing({ name: 'taken' });

  test('a name that a resource of another name, or in another stack, still has', async () => {
    const w = world();
    const given = { files: { 'inner.yaml': hot({ old: named }) } };
    await w.create(hot({ inner: { type: 'inner.yaml' } }), given);
    expect(await refusals(w, hot({ fresh: named }))).toEqual([
      expect.stringMatching(/^fresh: it would have the same name as inner\/old/),
    ]);
    expect(
      await refusals(w, hot({ fresh: named }), {
        environment: { moved: [{ from: 'inner/old', to: 'fresh' }] },
      }),
    ).toEqual([]);
    expect(await refusals(w, hot({ fresh: thing({ name: 'free' }) }))).toEqual([]);
  });

  test('no collision with what a delete-first nested stack takes with it', async () => {
    const w = world();
    const given = {
      files: { 'inner.yaml': hot({ db: named }) },
      environment: { resource_registry: { resources: { n: { replacement: 'delete-first' } } } },
    };
    await w.create(hot({ n: { type: 'inner.yaml' } }), given);
    expect(
      await refusals(
        w,
        hot({ n: { type: 'OS::Heat::Stack', properties: { template: hot({ db: named }) } } }),
        given,
      ),
    ).toEqual([]);
  });

  test('a suspended nested stack', async () => {
    const w = world();
    await w.create(parent('x'), { files });
    await (await w.project.stack((await (await w.stack()).resource('child')).nested!.id)).suspend();
    await w.drain();
    expect(await refusals(w, parent('y'), { files })).toEqual([
      'child: its nested stack is suspended. Resume that first',
    ]);
  });

  const exporting = (shape: string, Value: object = { Ref: 'A' }, value = 'x') =>
    cfn({ A: item({ shape, value }) }, { Outputs: { Id: { Value, Export: { Name: 'shared' } } } });
  const importer = cfn({ B: item({ value: { 'Fn::ImportValue': 'shared' } }) });

  test('an export in use whose resource is replaced', async () => {
    const w = cfnWorld();
    await w.create(exporting('a'));
    expect(await w.planned(exporting('b'))).toEqual(['replace A']);
    await w.create(importer, {}, 'user');
    await expect(w.planned(exporting('b'))).rejects.toThrow(
      '"shared" cannot be changed: it is imported by "user"',
    );
  });

  test("a nested stack's export in use, that changes or goes with it", async () => {
    const w = cfnWorld();
    const top = cfn({ Inner: nested('inner.json') });
    await w.create(top, { files: { 'inner.json': exporting('a') } });
    await w.create(importer, {}, 'user');
    await expect(w.planned(top, { files: { 'inner.json': exporting('b') } })).rejects.toThrow(
      'cannot be changed',
    );
    await expect(w.planned(top, { files: { 'inner.json': cfn({ A: item() }) } })).rejects.toThrow(
      'cannot be removed',
    );
    await expect(w.planned(cfn({ Other: item() }))).rejects.toThrow('cannot be removed');
    expect((await planOf(w, top, { files: { 'inner.json': exporting('a', undefined, 'y') } })).risks).toEqual(
      [],
    );
  });

  test('that an export in use may change', async () => {
    const w = cfnWorld();
    const attribute = { 'Fn::GetAtt': ['A', 'value'] };
    await w.create(exporting('a', attribute));
    await w.create(importer, {}, 'user');
    expect((await planOf(w, exporting('b', attribute))).risks).toHaveLength(1);
    expect((await planOf(w, exporting('a', attribute, 'y'))).risks).toEqual([
      expect.stringContaining('"shared" may change while "user" imports it'),
    ]);
  });
});
