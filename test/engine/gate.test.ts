// An approved operation destroys only what its plan showed, and its rollback only what the operation made.
import type { ResourcePlugin } from 'calor-engine';
import { describe, expect, test } from 'vitest';
import { broken, deletes, needsReplacing, planned, rollsBack, up, type World } from './approving.ts';
import { chance, PARTS, RandomStack } from './random-stacks.ts';
import { hot, outputs, request, thing, THING, world, type Given } from './world.ts';

describe.each([
  ['at the top', (resources: object, rest = {}) => [hot({ ...resources, ...rest }), {}] as const],
  [
    'in a nested stack',
    (resources: object, rest = {}) =>
      [hot({ db: { type: 'n.yaml' }, ...rest }), { files: { 'n.yaml': hot(resources) } }] as const,
  ],
])('a rollback %s', (_where, version) => {
  const go = (w: World, resources: object, rest?: object, more: Given = rollsBack) => {
    const [text, given] = version(resources, rest);
    return up(w, text, { ...given, ...more });
  };

  test('keeps a resource that could not be updated in place, and the next plan shows the replacement', async () => {
    const w = world();
    await w.create(...version({ db: thing({ value: 'old' }) }));
    w.faults.set('update db', [needsReplacing()]);
    expect(await go(w, { db: thing({ value: 'new' }) })).toBe('ROLLBACK_COMPLETE');
    expect(Object.fromEntries(w.things)).toEqual({ 'db-1': { value: 'old' } });
    expect((await planned(w, ...version({ db: thing({ value: 'old' }) }))).lines).toEqual([]);
    expect((await planned(w, ...version({ db: thing({ value: 'new' }) }))).lines.join()).toContain(
      'replace db',
    );
    expect(await go(w, { db: thing({ value: 'new' }) })).toBe('UPDATE_COMPLETE');
    expect(Object.fromEntries(w.things)).toEqual({ 'db-2': { value: 'new' } });
  });

  test('updates back, and does not replace, a resource whose update failed', async () => {
    const w = world();
    await w.create(...version({ db: thing({ value: 'old' }) }));
    w.calls();
    expect(await go(w, { db: thing({ value: 'new', fails: ['update'] }) })).toBe('ROLLBACK_COMPLETE');
    expect(w.calls()).toEqual(['update db', 'update db']);
    expect(Object.fromEntries(w.things)).toEqual({ 'db-1': { value: 'old' } });
  });

  test('fails, with the resource untouched, if the way back needs a replacement', async () => {
    const w = world();
    await w.create(...version({ db: thing({ value: 'old' }) }));
    const [text, given] = version(
      { db: thing({ value: 'new' }) },
      { bad: thing({ fails: ['create'], takes: { create: 9 } }, { depends_on: 'db' }) },
    );
    w.faults.set('update db', [undefined, needsReplacing()]);
    expect(await up(w, text, { ...given, ...rollsBack })).toBe('ROLLBACK_FAILED');
    expect(await w.reason()).toContain('a rollback destroys only what the failed update made');
    expect([...w.things.keys()]).toEqual(['db-1']);
  });

  test('leaves what an earlier failed update made, and the next plan shows it', async () => {
    const w = world();
    const db = thing();
    await w.create(...version({ db }));
    await go(w, { db, extra: thing() }, { bad: broken('db') }, {});
    const next = {
      db: thing({}, { depends_on: ['extra', 'loose'] }),
      extra: thing({}, { depends_on: 'base' }),
      base: thing(),
      loose: thing(),
    };
    w.calls();
    expect(await go(w, next, { bad: broken('db') })).toBe('ROLLBACK_COMPLETE');
    expect(deletes(w)).toEqual(['delete loose']);
    expect((await planned(w, ...version({ db }))).lines.join()).toMatch(/delete (db\/)?extra/);
    expect(await go(w, { db })).toBe('UPDATE_COMPLETE');
    expect([...w.things.keys()]).toEqual(['db-1']);
  });
});

test('a rollback leaves a resource that was marked unhealthy to an update that shows it', async () => {
  const w = world();
  const db = (depends_on?: string) => thing({}, { depends_on });
  await w.create(hot({ db: db() }));
  await (await w.stack()).markUnhealthy('db', true);
  expect(await up(w, hot({ db: db('bad'), bad: thing({ fails: ['create'] }) }), rollsBack)).toBe(
    'ROLLBACK_COMPLETE',
  );
  expect([...w.things.keys()]).toEqual(['db-1']);
  expect((await planned(w, hot({ db: db() }))).lines).toEqual(['replace db']);
});

test('a cancel is held to the approval of the update that it rolls back', async () => {
  const w = world();
  await w.create(hot({ db: thing() }));
  await w.update(hot({ db: thing(), extra: thing(), bad: broken('extra') }));
  const slow = hot({ db: thing(), extra: thing(), slow: thing({ takes: { create: 100 } }) });
  await (await w.stack()).update(request(slow, { approval: (await planned(w, slow)).approval }));
  await w.pass(5);
  await (await w.stack()).cancel({ rollback: true });
  expect(await w.settle()).toBe('ROLLBACK_COMPLETE');
  expect(deletes(w)).toEqual(['delete slow']);
});

test("with no approval, a rollback replaces a resource whose update failed, as Heat's does", async () => {
  const w = world();
  await w.create(hot({ db: thing() }));
  expect(await w.update(hot({ db: thing({ fails: ['update'] }) }), rollsBack)).toBe('ROLLBACK_COMPLETE');
  expect([...w.things.keys()]).toEqual(['db-2']);
});

test('random updates that are rolled back lose nothing that was there', async () => {
  let rolledBack = 0;
  for (let seed = 1; seed <= 25; seed++) {
    const parts = new Set<string>();
    let [made, version] = [0, 0];
    const plugin = (type: string): ResourcePlugin => {
      const act =
        (verb: string) =>
        ({ name, properties, physicalId = `id${++made}` }) => {
          const luck = version > 0 ? chance(seed, version, verb, name, properties.string('value')) : 1;
          if (verb !== 'delete' && luck < 0.3) throw luck < 0.1 ? needsReplacing() : new Error('out of luck');
          parts[verb === 'delete' ? 'delete' : 'add'](physicalId);
          return {
            done: true as const,
            physicalId,
            attributes: { value: properties.string('value') ?? null },
          };
        };
      const text = { type: 'string' } as const;
      const properties = {
        value: { ...text, update: 'in-place' },
        shape: text,
        name: text,
        serial: text,
      } as const;
      return {
        type,
        properties,
        attributes: { value: {} },
        create: act('create'),
        update: act('update'),
        delete: act('delete'),
      };
    };
    const w = world({}, PARTS.map(plugin));
    const earlier = new RandomStack(seed, 0);
    await w.create(earlier.text, { files: earlier.files, parameters: earlier.parameters });
    for (version = 1; version <= 3; version++) {
      const stack = new RandomStack(seed, version);
      const { text, files, parameters } = stack;
      const moved = version === 1 ? stack.movesSince(earlier) : [];
      const disableRollback = chance(seed, version, 'off') < 0.3;
      const before = [...parts];
      const status = await up(w, text, { files, parameters, environment: { moved }, disableRollback });
      if (!status.startsWith('ROLLBACK')) continue;
      rolledBack++;
      expect(
        before.filter((id) => !parts.has(id)),
        `seed ${seed}, version ${version}`,
      ).toEqual([]);
    }
    await w.stop();
  }
  expect(rolledBack).toBeGreaterThan(15);
});

describe('an update in place that destroys a part', () => {
  function tables() {
    const dropped: string[] = [];
    const lost = ({ properties, previous }) =>
      (previous.list('indexes') ?? []).filter((name) => !properties.list('indexes')?.includes(name));
    const table: ResourcePlugin = {
      type: 'Acme::Table',
      properties: {
        indexes: { type: 'list', update: 'in-place' },
        size: { type: 'integer', update: 'in-place' },
      },
      attributes: {},
      destroys: (change) => lost(change).map((name) => `the index ${name}`),
      refuses: ({ properties, previous }) =>
        (properties.number('size') ?? 0) < (previous.number('size') ?? 0) ? 'it cannot shrink' : undefined,
      create: () => ({ done: true }),
      update: (context) => (dropped.push(...lost(context)), { done: true }),
    };
    return { w: world({}, [table]), dropped };
  }
  const table = (indexes: unknown[], rest = {}, size = 1) =>
    hot({ t: { type: 'Acme::Table', properties: { indexes, size } }, ...rest });

  test('is shown, and no other part may go under its approval', async () => {
    const { w, dropped } = tables();
    await w.create(table(['a', 'b']));
    const { lines, approval } = await planned(w, table(['b']));
    expect(lines).toEqual(['update t the index a']);
    await expect(w.update(table(['a']), { approval })).rejects.toMatchObject({ kind: 'outdated' });
    expect(await up(w, table(['b']))).toBe('UPDATE_COMPLETE');
    expect(dropped).toEqual(['a']);
  });

  test('is shown as possible when a value is not known yet', async () => {
    const { w } = tables();
    await w.create(table(['a']));
    const next = table([{ get_resource: 'name' }], { name: thing() });
    expect((await planned(w, next)).lines.join()).toMatch(/may update t .*not known yet/);
    expect(await up(w, next)).toBe('UPDATE_COMPLETE');
  });

  test('is left to a rollback only if the failed update added the part', async () => {
    const { w, dropped } = tables();
    await w.create(table([]));
    expect(await up(w, table(['a'], { bad: broken('t') }), rollsBack)).toBe('ROLLBACK_COMPLETE');
    expect(dropped).toEqual(['a']);
    await up(w, table(['b'], { bad: broken('t') }), { disableRollback: true });
    expect(await up(w, table(['b', 'c'], { bad: broken('t') }), rollsBack)).toBe('ROLLBACK_FAILED');
    expect(dropped).toEqual(['a']);
  });

  test("a change that the type refuses is refused by the plan, in the type's words", async () => {
    const { w } = tables();
    await w.create(table([], {}, 2));
    const { resources } = await (await w.stack()).plan(request(table([], {}, 1)));
    expect(resources).toMatchObject([{ change: 'refuse', certain: true, cause: 'it cannot shrink' }]);
  });
});

describe('a group that is rolled back has the members that it had', () => {
  const member = (value: string) => ({ type: THING, properties: { value } });
  const group = (type: string, properties: object, rest: object = {}, more: object = {}) =>
    hot({ g: { type, properties, ...more }, ...rest }, outputs({ members: { get_attr: ['g', 'refs_map'] } }));
  const indexed = (properties: object, rest?: object, more?: object) =>
    group('OS::Heat::ResourceGroup', { count: 3, resource_def: member('a'), ...properties }, rest, more);
  const scaled = (properties: object, rest?: object) =>
    group(
      'OS::Heat::AutoScalingGroup',
      { min_size: 1, max_size: 9, desired_capacity: 3, resource: member('a'), ...properties },
      rest,
    );
  const bad = { bad: broken('g') };
  const inService = { min_in_service: 3, max_batch_size: 1 };
  const batches = { update_policy: { rolling_update: { max_batch_size: 1 } } };

  test.each([
    ['removed by name', indexed({}), indexed({ removal_policies: [{ resource_list: ['1'] }] }, bad)],
    [
      'shrunk, with batches back',
      indexed({}, {}, batches),
      indexed({ count: 2, resource_def: member('b') }, bad),
    ],
    [
      'rolled with spare members',
      scaled({ rolling_updates: inService }),
      scaled({ rolling_updates: inService, resource: member('b') }, bad),
    ],
    ['grown', scaled({}), scaled({ desired_capacity: 5 }, bad)],
    ['shrunk', scaled({}), scaled({ desired_capacity: 1 }, bad)],
    ['grown and changed', scaled({}), scaled({ desired_capacity: 4, resource: member('b') }, bad)],
  ])('%s', async (_how, first, second) => {
    for (const send of [up, (w: World, text: string, given: Given) => w.update(text, given)]) {
      const w = world();
      await w.create(first);
      const [members, things] = [JSON.stringify(await w.outputs()), Object.fromEntries(w.things)];
      expect(await send(w, second, rollsBack)).toBe('ROLLBACK_COMPLETE');
      expect([JSON.stringify(await w.outputs()), Object.fromEntries(w.things)]).toEqual([members, things]);
    }
  });
});

test('a rollback takes back a move that an earlier failed update made', async () => {
  const w = world();
  const [text, files] = [
    hot({ n: { type: 'n.yaml' }, bad: broken('n') }),
    { 'n.yaml': hot({ db: thing() }) },
  ];
  await w.create(hot({ db: thing() }));
  await up(w, text, { files, environment: { moved: [{ from: 'db', to: 'n/db' }] } });
  expect(await up(w, text, { files, ...rollsBack })).toBe('ROLLBACK_COMPLETE');
  expect([[...w.things.keys()], (await (await w.stack()).resource('db')).physicalId]).toEqual([
    ['db-1'],
    'db-1',
  ]);
});

test('a rollback goes back to a retained resource that was to be deleted first', async () => {
  const w = world();
  const environment = { resource_registry: { resources: { db: { replacement: 'delete-first' } } } };
  const db = (shape: string) => thing({ shape }, { deletion_policy: 'Retain' });
  await w.create(hot({ db: db('a') }), { environment });
  await up(w, hot({ db: db('b'), bad: broken('db') }), { environment, ...rollsBack });
  expect((await (await w.stack()).resource('db')).physicalId).toBe('db-1');
});

test('a retained resource may be replaced in a group whose size is not known yet', async () => {
  const w = world();
  const version = (value: string) => {
    const properties = { count: { get_attr: ['n', 'value'] }, resource_def: { type: 'm.yaml' } };
    const files = { 'm.yaml': hot({ db: thing({ shape: value }, { deletion_policy: 'Retain' }) }) };
    return [
      hot({ n: thing({ value }), g: { type: 'OS::Heat::ResourceGroup', properties } }),
      { files },
    ] as const;
  };
  await w.create(...version('1'));
  expect(await up(w, ...version('2'))).toBe('UPDATE_COMPLETE');
  expect(deletes(w)).toEqual([]);
});

test("an update that takes over stops a nested stack's earlier work before it reaches that stack", async () => {
  const w = world();
  const files = (shape: string) => {
    const update_policy = { rolling_update: { max_batch_size: 1, pause_time: 10 } };
    const properties = { count: 4, resource_def: thing({ shape }) };
    return {
      files: { 'n.yaml': hot({ g: { type: 'OS::Heat::ResourceGroup', properties, update_policy } }) },
    };
  };
  const top = hot({ n: { type: 'n.yaml' } });
  await w.create(top, files('a'));
  await (await w.stack()).update(request(top, files('b')));
  await w.pass(5);
  w.calls();
  const later = hot({ slow: thing({ takes: { create: 100 } }), n: { type: 'n.yaml', depends_on: 'slow' } });
  expect(await up(w, later, files('a'))).toBe('UPDATE_COMPLETE');
  expect(deletes(w)).toEqual(['delete 3']);
});

describe('a signal that grows a group only adds a member', () => {
  const scaled = (resource: object, rest = {}, desired_capacity = 2) =>
    hot({
      g: {
        type: 'OS::Heat::AutoScalingGroup',
        properties: { min_size: 0, max_size: 9, desired_capacity, resource },
      },
      p: {
        type: 'OS::Heat::ScalingPolicy',
        properties: {
          adjustment_type: 'change_in_capacity',
          scaling_adjustment: 1,
          auto_scaling_group_id: { get_resource: 'g' },
        },
      },
      ...rest,
    });
  const provided = { type: 'm.yaml' };
  const holding = (resources = {}) => ({ files: { 'm.yaml': hot({ db: thing(), ...resources }) } });
  const check = async (w: World) => (await w.stack()).check().then(() => w.settle());

  test.each<[string, (w: World) => Promise<unknown>]>([
    [
      'when one has drifted',
      async (w) => {
        await w.create(scaled(thing({ value: 'a' })));
        w.things.set([...w.things.keys()][0]!, { value: 'scribbled' });
        await check(w);
        expect((await planned(w, scaled(thing({ value: 'a' })))).lines.join()).not.toContain('delete');
      },
    ],
    [
      'when a check could not read what one holds',
      async (w) => {
        await w.create(scaled(provided), holding());
        w.faults.set('read db', [new Error('not now')]);
        await check(w);
      },
    ],
    [
      'when a rollback has spared something in one',
      async (w) => {
        await w.create(scaled(provided), holding());
        const failing = scaled(provided, { bad: broken('g') });
        await up(w, failing, holding({ extra: thing() }));
        await up(w, failing, { ...holding({ extra: thing() }), ...rollsBack });
      },
    ],
  ])('%s', async (_when, prepare) => {
    const w = world();
    await prepare(w);
    w.calls();
    await (await w.stack()).signal('p', null);
    await w.settle();
    expect(w.calls()).toEqual([expect.stringMatching(/^create /)]);
  });

  test('or takes back as it is one that a rollback has spared', async () => {
    const w = world();
    const environment = { resource_registry: { resources: { g: { '*': { replacement: 'delete-first' } } } } };
    const failing = scaled(thing({ shape: 'b' }), { bad: broken('g') }, 1);
    await w.create(scaled(thing({ shape: 'a' }), {}, 0), { environment });
    await up(w, failing, { environment });
    await up(w, failing, { environment, ...rollsBack });
    w.calls();
    await (await w.stack()).signal('p', null);
    await w.settle();
    expect([
      w.calls(),
      Object.keys(await w.statuses()).filter((path) => path.startsWith('g/')).length,
    ]).toEqual([[], 1]);
  });
});

describe('in a rolling update', () => {
  const scaled = (desired_capacity: number, resource: object, rest = {}) =>
    hot({
      g: {
        type: 'OS::Heat::AutoScalingGroup',
        properties: { min_size: 0, max_size: 9, desired_capacity, resource },
      },
      ...rest,
    });

  test('a member that waits for its batch does not meet the new template with its old properties', async () => {
    const w = world();
    await w.create(scaled(2, { type: 'm.yaml' }), {
      files: { 'm.yaml': hot({ db: thing({ shape: 'big' }) }) },
    });
    const parameters = { shape: { type: 'string', default: 'small' } };
    const files = { 'm.yaml': hot({ db: thing({ shape: { get_param: 'shape' } }) }, { parameters }) };
    w.calls();
    expect(await up(w, scaled(2, { type: 'm.yaml', properties: { shape: 'big' } }), { files })).toBe(
      'UPDATE_COMPLETE',
    );
    expect(w.calls()).toEqual([]);
  });

  test('an earlier batch does not delete the instance that a later one takes back', async () => {
    const w = world();
    await w.create(scaled(1, thing({ shape: 'a' })));
    const [original] = w.things.keys();
    await up(w, scaled(1, thing({ shape: 'b' }), { bad: broken('g') }));
    expect(await up(w, scaled(2, thing({ shape: 'a' })))).toBe('UPDATE_COMPLETE');
    expect([w.things.size, w.things.has(original!)]).toEqual([2, true]);
  });
});
