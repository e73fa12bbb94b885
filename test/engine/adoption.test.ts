// A tree changes hands: abandon, export and adopt.
import { toJs } from 'calor-engine';
import { describe, expect, test } from 'vitest';
import { hot, outputs, THING, thing, world } from './world.ts';

const tree = hot(
  {
    secret: { type: 'OS::Heat::RandomString' },
    child: { type: 'child.yaml' },
    scaled: {
      type: 'OS::Heat::AutoScalingGroup',
      properties: { min_size: 2, max_size: 2, resource: thing({ value: 'member' }) },
    },
  },
  outputs({
    secret: { get_attr: ['secret', 'value'] },
    inner: { get_attr: ['child', 'id'] },
    members: { get_attr: ['scaled', 'refs'] },
  }),
);
const files = { 'child.yaml': hot({ t: thing({ value: 'inner' }) }, outputs({ id: { get_resource: 't' } })) };

describe('abandon and adopt', () => {
  test('move a tree to another stack without touching a resource', async () => {
    const w = world();
    await w.create(tree, { files });
    const before = await w.outputs();
    w.calls();
    const adopt = await (await w.stack()).abandon();
    expect(await w.settle()).toBe('DELETE_COMPLETE');
    expect(await w.create(undefined, { adopt })).toBe('ADOPT_COMPLETE');
    expect(await w.outputs()).toEqual(before);
    expect(await w.update(tree, { files })).toBe('UPDATE_COMPLETE');
    expect(w.calls().filter((call) => !call.startsWith('read'))).toEqual([]);
    await w.remove();
    expect(w.things.size).toBe(0);
  });

  const abandoned = async (w, name = 'demo') => {
    const data = await (await w.stack(name)).abandon();
    await w.settle(name);
    return data;
  };

  test("an abandoned stack's export can be had again, and carries no claim", async () => {
    const w = world();
    await w.create(tree, { files });
    const data = await abandoned(w);
    expect(await (await w.stack()).export()).toEqual(data);
    expect(data.get('abandoned')).toBe(true);
  });

  test('resources never get a second owner', async () => {
    const w = world();
    await w.create(tree, { files });
    const early = await (await w.stack()).export();
    await expect(w.create(undefined, { adopt: early }, 'copy')).rejects.toThrow(
      'still belong to the stack "demo"',
    );
    await expect(w.engine.project('other').create('copy', { adopt: early })).rejects.toThrow(
      'another project',
    );
    await w.create(undefined, { adopt: await abandoned(w) }, 'second');
    await w.create(undefined, { adopt: await abandoned(w, 'second') }, 'third');
    await expect(w.create(undefined, { adopt: early }, 'copy')).rejects.toThrow('the stack "third"');
  });

  test('termination protection travels in an export', async () => {
    const w = world();
    await w.create(hot({}), { terminationProtection: true });
    await w.create(undefined, { adopt: await (await w.stack()).export() }, 'copy');
    expect((await w.stack('copy')).view.terminationProtection).toBe(true);
  });

  test('what a failed update has left to delete stops both', async () => {
    const w = world();
    await w.create(hot({ child: { type: 'child.yaml' } }), { files });
    const bad = thing({ fails: ['create'] }, { depends_on: 'child' });
    await w.update(hot({ child: { type: 'child.yaml' }, bad }), {
      files: { 'child.yaml': hot({ t: thing({ shape: 'new' }) }) },
    });
    await expect((await w.stack()).abandon({ whole: true })).rejects.toThrow('child/t (Acme::Thing t-1)');
    await expect(w.create(undefined, { adopt: await abandoned(w) })).rejects.toThrow(
      'child/t (Acme::Thing t-1)',
    );
  });

  test('a stack whose update fell short is adopted as it is, and the next update finishes it', async () => {
    const w = world();
    const version = (value: string, gate: object) => {
      const inner = hot({ t: thing({ value }), ...(value === 'new' && { added: thing() }) });
      const rest = {
        a: thing({ value }, { depends_on: 'gate' }),
        child: { type: 'child.yaml', depends_on: 'gate' },
      };
      return [hot({ gate, ...rest }), { files: { 'child.yaml': inner } }] as const;
    };
    await w.create(hot({ a: thing({ value: 'old' }), child: { type: 'child.yaml' } }), { files });
    w.faults.set('create gate', [new Error('not now')]);
    expect(await w.update(...version('new', thing()))).toBe('UPDATE_FAILED');
    expect(await w.create(undefined, { adopt: await abandoned(w) })).toBe('ADOPT_COMPLETE');
    w.calls();
    expect(await w.update(undefined, { existing: true })).toBe('UPDATE_COMPLETE');
    expect(w.calls().sort()).toEqual(['create added', 'create gate', 'update a', 'update t']);
  });

  test('a resource that a failed update had yet to remove from a nested stack is not dropped', async () => {
    const w = world();
    await w.create(hot({ child: { type: 'child.yaml' } }), { files });
    const top = hot({ bad: thing({ fails: ['create'] }), child: { type: 'child.yaml', depends_on: 'bad' } });
    await w.update(top, { files: { 'child.yaml': hot({}) } });
    await expect((await w.stack()).abandon({ whole: true })).rejects.toThrow('left behind child/t');
    expect(await w.create(undefined, { adopt: await abandoned(w) })).toBe('ADOPT_FAILED');
    expect(await w.reason()).toContain('"t", which its template has not');
  });

  test('deleting an adopt that failed deletes nothing', async () => {
    const w = world();
    await w.create(hot({ a: thing(), b: thing({}, { depends_on: 'a' }) }));
    const adopt = await abandoned(w);
    w.faults.set('read b', [new Error('not now')]);
    expect(await w.create(undefined, { adopt })).toBe('ADOPT_FAILED');
    await (await w.stack()).check();
    await w.settle();
    await expect((await w.stack()).abandon({ whole: true })).rejects.toThrow('its adopt fell short');
    expect(await w.remove()).toBe('DELETE_COMPLETE');
    expect(await w.create(undefined, { adopt })).toBe('ADOPT_COMPLETE');
    expect(w.things.size).toBe(2);
  });

  test('a retained resource whose replacement failed is not left out', async () => {
    const w = world();
    const version = (properties: object) => hot({ db: thing(properties, { deletion_policy: 'Retain' }) });
    await w.create(version({}));
    await w.update(version({ shape: 'new', fails: ['create'] }));
    await expect((await w.stack()).abandon({ whole: true })).rejects.toThrow('db (Acme::Thing db-1)');
  });

  test('a resource is not handed to the type that a failed update had yet to give it', async () => {
    const w = world();
    const mapped = (type: string) => ({ environment: { resource_registry: { 'My::Db': type } } });
    await w.create(hot({ db: { type: 'My::Db' } }), mapped(THING));
    const next = hot({ bad: thing({ fails: ['create'] }), db: { type: 'My::Db', depends_on: 'bad' } });
    await w.update(next, mapped('OS::Heat::None'));
    await expect((await w.stack()).abandon({ whole: true })).rejects.toThrow('left behind db');
    expect(await w.create(undefined, { adopt: await abandoned(w) })).toBe('ADOPT_FAILED');
  });

  test('a stack whose rollback failed is adopted with the properties that it really has', async () => {
    const w = world();
    await w.create(hot({ db: thing({ value: 'old' }) }));
    w.faults.set('update db', [undefined, new Error('busy')]);
    const next = hot({
      db: thing({ value: 'new' }),
      bad: thing({ fails: ['create'] }, { depends_on: 'db' }),
    });
    expect(await w.update(next, { disableRollback: false })).toBe('ROLLBACK_FAILED');
    const adopt = await (await w.stack()).abandon({ whole: true });
    await w.create(undefined, { adopt }, 'heir');
    expect((await (await w.stack('heir')).plan({ existing: true })).resources).toMatchObject([
      { change: 'update' },
    ]);
  });

  test("an export does not repeat a large provider template for each of a group's members", async () => {
    const w = world();
    const group = {
      type: 'OS::Heat::ResourceGroup',
      properties: { count: 20, resource_def: { type: 'big.yaml' } },
    };
    await w.create(hot({ group }), {
      files: { 'big.yaml': hot({ t: thing() }, { description: 'x'.repeat(2 ** 20) }) },
    });
    const adopt = await abandoned(w);
    expect(JSON.stringify(toJs(adopt)).length).toBeLessThan(7 * 2 ** 20);
    expect(await w.create(undefined, { adopt })).toBe('ADOPT_COMPLETE');
    await w.remove();
    expect(w.things.size).toBe(0);
  });

  test('an adopt that is rolled back deletes nothing', async () => {
    const w = world();
    await w.create(hot({ a: thing() }));
    const adopt = await (await w.stack()).abandon();
    await w.settle();
    expect(
      await w.create(hot({ a: thing(), b: thing({}, { depends_on: 'a' }) }), {
        adopt,
        disableRollback: false,
      }),
    ).toBe('ROLLBACK_COMPLETE');
    expect(await w.reason()).toContain('no resource_id');
    expect(w.things.size).toBe(1);
  });
});
