// What a plan makes of things that the stack did not do: drift, properties that others manage, and resources that exist.
import { toJs } from 'calor-engine';
import { describe, expect, test } from 'vitest';
import { outside, value, withTheirs } from './outside.ts';
import { hot, outputs, request, thing } from './world.ts';

const inner = (resources) => ({ files: { 'inner.yaml': hot(resources) } });
const NEST = { type: 'inner.yaml' };

const changes = ({ resources }) =>
  resources
    .filter(({ change }) => change !== 'none')
    .map(({ parents, name, change }) => `${change} ${[...parents, name].join('/')}`);
const drifts = ({ drift }) =>
  drift.map(({ parents, name, status }) => `${status} ${[...parents, name].join('/')}`);

describe('drift', () => {
  test('is shown apart from what the template changes, in nested stacks too, and repaired', async () => {
    const it = outside();
    const given = inner({ deep: value('d') });
    await it.make(
      { a: value('a'), b: thing({ value: 'b' }, { depends_on: 'a' }), nest: { ...NEST, depends_on: 'b' } },
      given,
    );
    it.things.set('a-1', { value: 'edited' }).delete('deep-3');
    const next = {
      a: value('a'),
      b: thing({ value: 'new' }, { depends_on: 'a' }),
      nest: { ...NEST, depends_on: 'b' },
    };
    expect(changes(await it.plan(next, given, false))).toEqual(['update b']);

    const plan = await it.plan(next, given);
    expect(drifts(plan)).toEqual(['modified a', 'deleted nest/deep']);
    expect(changes(plan)).toEqual(['update a', 'update b', 'update nest', 'replace nest/deep']);
    expect(plan.resources.slice(0, 2).map(({ differences }) => differences)).toMatchObject([
      [{ before: 'edited', after: 'a', repairsDrift: true }],
      [{ before: 'b', after: 'new' }],
    ]);
    expect(plan.resources[1]!.differences[0]!.repairsDrift).toBeUndefined();
    // A plan stores nothing of what it has read.
    expect(changes(await it.plan(next, given, false))).toEqual(['update b']);

    expect(await it.up(next, given)).toBe('UPDATE_COMPLETE');
    expect(it.values()).toEqual({ 'a-1': 'a', 'b-2': 'new', 'deep-4': 'd' });
    expect(await it.plan(next, given)).toMatchObject({ drift: [], isIdle: true });
  });

  test('that the template has come to agree with changes only the record', async () => {
    const it = outside();
    await it.make({ a: value('a') });
    it.things.set('a-1', { value: 'edited' });
    await it.up({ a: value('edited') });
    expect(it.calls()).not.toContain('update a');
    expect(toJs(await (await it.stack()).properties('a'))).toEqual({ value: 'edited' });
    expect(drifts(await it.plan({ a: value('edited') }))).toEqual([]);
  });

  test('that a check found, and that has since been undone, is not repaired again', async () => {
    const it = outside();
    await it.make({ a: value('a') });
    it.things.delete('a-1');
    await (await it.stack()).check();
    await it.settle();
    it.things.set('a-1', { value: 'a' });
    expect(await it.up({ a: value('a') })).toBe('UPDATE_COMPLETE');
    expect(it.values()).toEqual({ 'a-1': 'a' });
  });

  test('is repaired by a saved plan, and a read that fails is told', async () => {
    const it = outside();
    await it.make({ a: value('a'), b: thing({}, { depends_on: 'a' }) });
    it.things.set('a-1', { value: 'edited' });
    it.faults.set('read b', [new Error('Access denied')]);
    const plan = await (await it.stack()).plan({ existing: true }, { refresh: true, save: true });
    expect(plan.drift).toMatchObject([
      { name: 'a' },
      { name: 'b', status: 'unknown', reason: 'Access denied' },
    ]);
    await it.project.apply(plan.id!);
    await it.settle();
    expect(it.values()['a-1']).toBe('a');
  });

  test('that the template has come to agree with reaches what reads the resource', async () => {
    const it = outside();
    const reading = (text) => ({ a: value(text), b: value({ get_attr: ['a', 'value'] }) });
    await it.make(reading('a'));
    it.things.set('a-1', { value: 'edited' });
    expect(await it.up(reading('edited'))).toBe('UPDATE_COMPLETE');
    expect(it.values()).toEqual({ 'a-1': 'edited', 'b-2': 'edited' });
  });

  test('of a member of a group is repaired', async () => {
    const it = outside();
    const group = {
      g: { type: 'OS::Heat::ResourceGroup', properties: { count: 2, resource_def: value('m') } },
    };
    await it.make(group);
    const [first, second] = it.things.keys();
    it.things.set(first!, { value: 'edited' }).delete(second!);
    expect(await it.up(group)).toBe('UPDATE_COMPLETE');
    expect(Object.values(it.values())).toEqual(['m', 'm']);
  });

  test.for(['is back', 'cannot be read'])(
    'a plan does not replace what it missed, and what %s',
    async (state) => {
      const it = outside();
      await it.make({ a: value('a') });
      it.things.delete('a-1');
      const { id } = await it.plan({ a: value('a') }, {}, true, true);
      it.things.set('a-1', { value: 'a' });
      if (state !== 'is back') it.faults.set('read a', [new Error('Access denied')]);
      await expect(it.project.apply(id!)).rejects.toThrow(/The plan found "a" deleted, but .*Plan again/);
      expect(changes(await it.plan({ a: value('a') }, {}, false))).toEqual([]);
    },
  );

  test('to a value that the new template keeps secret is not shown', async () => {
    const it = outside();
    const top = outputs({ seen: { get_attr: ['a', 'value'] } });
    await it.create(hot({ a: value('plain') }, top));
    it.things.set('a-1', { value: 'swordfish' });
    const next = hot(
      { a: value({ get_param: 'pw' }) },
      { ...top, parameters: { pw: { type: 'string', hidden: true } } },
    );
    const plan = await (
      await it.stack()
    ).plan(request(next, { parameters: { pw: 'swordfish' } }), { refresh: true });
    expect(drifts(plan)).toEqual(['modified a']);
    expect(JSON.stringify(plan, (_key, one) => (one instanceof Map ? [...one] : one))).not.toMatch(
      /swordfish/,
    );
  });

  test('of a secret is not shown by an attribute, though the property is ignored', async () => {
    const it = outside();
    const top = {
      ...outputs({ seen: { get_attr: ['a', 'value'] } }),
      parameters: { pw: { type: 'string', hidden: true } },
    };
    const environment = { resource_registry: { resources: { a: { ignore_changes: 'value' } } } };
    await it.create(hot({ a: value({ get_param: 'pw' }) }, top), {
      parameters: { pw: 'swordfish' },
      environment,
    });
    it.things.set('a-1', { value: 'hunter2' });
    const plan = await (await it.stack()).plan({ existing: true }, { refresh: true });
    expect(JSON.stringify(plan, (_key, one) => (one instanceof Map ? [...one] : one))).not.toMatch(
      /swordfish|hunter2/,
    );
  });

  test('of a secret shows neither value', async () => {
    const it = outside();
    const top = { parameters: { pw: { type: 'string', hidden: true } } };
    await it.project.create(
      'demo',
      request(hot({ a: value({ get_param: 'pw' }) }, top), { parameters: { pw: 'swordfish' } }),
    );
    await it.settle();
    it.things.set('a-1', { value: 'hunter2' });
    const plan = await (await it.stack()).plan({ existing: true }, { refresh: true });
    expect(changes(plan)).toEqual(['update a']);
    expect(JSON.stringify(plan, (_key, one) => (one instanceof Map ? [...one] : one))).not.toMatch(
      /swordfish|hunter2/,
    );
  });
});

describe('ignore_changes', () => {
  const ignoring = (...names) => ({
    environment: { resource_registry: { resources: { a: { ignore_changes: names } } } },
  });

  test('leaves a property alone through a check and an update, and gives a replacement the template', async () => {
    const it = outside();
    const given = ignoring('value');
    await it.make({ a: value('first') }, given);
    it.things.set('a-1', { value: 'scaled' });
    expect(await it.plan({ a: value('second') }, given)).toMatchObject({
      drift: [],
      resources: [{ change: 'none', differences: [] }],
    });
    await (await it.stack()).check();
    expect(await it.settle()).toBe('CHECK_COMPLETE');
    // This plugin writes every property in an update.
    await it.up({ a: value('second', { takes: {} }) }, given);
    expect([it.calls().includes('update a'), it.values()]).toEqual([true, { 'a-1': 'scaled' }]);
    await it.up({ a: value('second', { shape: 'round' }) }, given);
    expect(it.values()).toEqual({ 'a-2': 'second' });
  });

  test('hands the property back when the entry goes', async () => {
    const it = outside();
    await it.make({ a: value('first') }, ignoring('value'));
    it.things.set('a-1', { value: 'scaled' });
    await it.up({ a: value('first') }, ignoring('value'));
    await it.up({ a: value('first') }, {}, false);
    expect(it.values()).toEqual({ 'a-1': 'first' });
  });

  test('refuses a property that the type lacks', async () => {
    await expect(outside().make({ a: value('x') }, ignoring('valeu'))).rejects.toThrow(
      /no property "valeu" for the environment's ignore_changes/,
    );
  });
});

describe('imported', () => {
  /** Its "db" is reached after that many seconds. */
  const after = (create) =>
    hot({ first: thing({ takes: { create } }), db: thing({ value: 'old' }, { depends_on: 'first' }) });
  const offering = (to = 'db', id = 'theirs') => ({ environment: { imported: [{ id, to }] } });

  test('takes a resource in with its differences, and then owns it', async () => {
    const it = withTheirs('old');
    await it.make({});
    const resources = { db: value('new'), user: value({ get_resource: 'db' }) };
    expect((await it.plan(resources, offering())).resources).toMatchObject([
      { name: 'db', importedFrom: 'theirs', differences: [{ path: ['value'], before: 'old', after: 'new' }] },
      { name: 'user', differences: [{ after: 'theirs' }] },
    ]);
    expect(await it.up(resources, offering())).toBe('UPDATE_COMPLETE');
    expect(it.values()).toEqual({ theirs: 'new', 'user-1': 'theirs' });
    expect(changes(await it.plan(resources, offering()))).toEqual([]);
    await it.down();
    expect(it.values()).toEqual({});
  });

  test('reaches into a nested stack of a new one', async () => {
    const it = withTheirs('old');
    expect(await it.make({ nest: NEST }, { ...inner({ db: value('old') }), ...offering('nest/db') })).toBe(
      'CREATE_COMPLETE',
    );
    expect([it.values(), it.calls().includes('update db')]).toEqual([{ theirs: 'old' }, false]);
  });

  test.for([true, false])(
    'is let go, not deleted, after a failure (rollback disabled: %s)',
    async (disableRollback) => {
      const it = withTheirs('old');
      const resources = { nest: NEST, bad: thing({ fails: ['create'] }, { depends_on: 'nest' }) };
      await it.make(resources, { ...inner({ db: value('old') }), ...offering('nest/db'), disableRollback });
      await it.down();
      expect(it.values()).toEqual({ theirs: 'old' });
    },
  );

  test('is refused, with nothing changed, if it is missing, misspelt, owned or would be replaced', async () => {
    const it = withTheirs('old');
    await expect(it.make({ db: value('old') }, offering('db', 'nothing'))).rejects.toThrow(
      /"nothing" cannot be taken in: nothing does not exist/,
    );
    await expect(it.make({ db: value('old') }, offering('dbb'))).rejects.toThrow(
      /the template has no resource "dbb"/,
    );
    await expect(it.make({ db: value('old') }, offering('db/x'))).rejects.toThrow(/"db" is no nested stack/);
    await it.make({ db: value('old') }, offering(), 'other');
    await expect(it.make({ db: value('old') }, offering())).rejects.toThrow(/it is db of the stack "other"/);
    expect(await it.project.stacks()).toHaveLength(1);
  });

  test.for([5, 10])(
    'goes to one of two stacks that asked while it was free (the other is ready at %i s)',
    async (seconds) => {
      const it = withTheirs('old');
      await it.begin(after(seconds), offering(), 'other');
      await it.begin(after(10), offering());
      expect([await it.settle('other'), await it.settle()]).toEqual(['CREATE_COMPLETE', 'CREATE_FAILED']);
      expect(await it.reason()).toMatch(/"theirs" cannot be taken in: it is db of the stack "other"/);
      await it.down();
      expect(it.values()).toMatchObject({ theirs: 'old' });
    },
  );

  test.for([
    ['store', { store: value('old') }],
    ['nest/db', { nest: NEST }],
  ])('stays with its first taker, which has since moved it to %s', async ([to, resources]) => {
    const it = withTheirs('old');
    await it.begin(after(600), offering(), 'other');
    await it.make({ db: value('old') }, offering());
    const given = { ...inner({ db: value('old') }), environment: { moved: [{ from: 'db', to }] } };
    expect(await it.up(resources, given)).toBe('UPDATE_COMPLETE');
    expect(await it.settle('other')).toBe('CREATE_FAILED');
    expect(await it.reason('other')).toContain(
      `cannot be taken in: it is ${to.split('/').at(-1)} of the stack`,
    );
  });

  test.for(['imported', 'made'])(
    'stays with a stack that has adopted it, after one that had %s it',
    async (how) => {
      const it = withTheirs('old');
      await it.make({ db: value('old') }, how === 'imported' ? offering() : {});
      const archive = await (await it.stack()).abandon();
      await it.pass(5);
      await it.begin(after(600), offering('db', how === 'imported' ? 'theirs' : 'db-1'), 'other');
      await it.project.create('demo', { adopt: archive });
      expect([await it.settle(), await it.settle('other')]).toEqual(['ADOPT_COMPLETE', 'CREATE_FAILED']);
      expect(await it.reason('other')).toContain('cannot be taken in: it is db of the stack "demo"');
    },
  );

  test('is not adopted from an archive once another stack has taken it in', async () => {
    const it = outside();
    await it.make({ db: value('old') });
    const archive = await (await it.stack()).abandon();
    await it.pass(5);
    await it.make({ db: value('old') }, offering('db', 'db-1'), 'other');
    await it.project.create('demo', { adopt: archive });
    expect(await it.settle()).toBe('ADOPT_FAILED');
    expect(await it.reason()).toContain('it is db of the stack "other"');
    await it.down();
    expect(it.values()).toEqual({ 'db-1': 'old' });
  });

  test('can be taken in again once its first taker has let go', async () => {
    const it = withTheirs('old');
    await it.make({ db: value('old') }, offering());
    await it.up({}, { environment: { retained: ['db'] } });
    expect(await it.make({ db: value('old') }, offering(), 'other')).toBe('CREATE_COMPLETE');
  });

  test('never replaces what it has taken in', async () => {
    const it = withTheirs('old');
    it.faults.set('update db', [Object.assign(new Error('Not in place'), { replace: true })]);
    expect(await it.make({ db: value('new') }, offering())).toMatch(/CREATE_FAILED/);
    expect(it.values()).toEqual({ theirs: 'old' });
  });
});

describe('retained', () => {
  test('lets go of a resource that leaves, at any depth, and another stack can take it in', async () => {
    const it = outside();
    await it.make(
      { a: value('a'), nest: { ...NEST, depends_on: 'a' } },
      inner({ db: value('data'), other: thing({}, { depends_on: 'db' }) }),
    );
    const given = { environment: { retained: ['a', 'nest/db', 'typo'] } };
    const plan = await it.plan({}, given);
    expect(Object.fromEntries(plan.resources.map(({ name, retained }) => [name, retained ?? false]))).toEqual(
      { a: true, db: true, nest: false, other: false },
    );
    expect(plan.risks).toEqual(['"retained" names typo, which is no resource of the stack']);
    await it.up({}, given);
    expect(it.values()).toEqual({ 'a-1': 'a', 'db-2': 'data' });
    expect(
      await it.make({ db: value('data') }, { environment: { imported: [{ id: 'db-2', to: 'db' }] } }, 'next'),
    ).toBe('CREATE_COMPLETE');
  });

  test('holds for a delete, and not for an instance that is replaced', async () => {
    const it = outside();
    const given = { environment: { retained: ['a'] } };
    await it.make({ a: value('a') }, given);
    await it.up({ a: value('a', { shape: 'round' }) }, given);
    await it.down();
    expect(it.values()).toEqual({ 'a-2': 'a' });
  });
});
