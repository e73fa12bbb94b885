// A resource in a cloud is not lost to a failure, a bad answer or a change of account.
import { describe, expect, test } from 'vitest';
import { hot, THING, thing, world } from './world.ts';

describe('a cloud resource', () => {
  function cloudWorld() {
    const w = world({ cloud: () => ({ region: 'us-east-1' }) });
    Object.assign(w.engine.setup.plugins.resources.get(THING)!, { needsCloud: true });
    return w;
  }
  const named = (value: string) => hot({ a: thing({ value, name: 'db' }) });
  const refusal = Object.assign(new Error('denied'), { $metadata: { httpStatusCode: 403 } });

  test('whose update fails halfway is rolled back in place, from what is really there', async () => {
    const w = cloudWorld();
    await w.create(named('old'));
    w.faults.set('update a', [new Error('half done')]);
    w.things.set('a-1', { value: 'new' });
    expect(await w.update(named('new'), { disableRollback: false })).toBe('ROLLBACK_COMPLETE');
    expect(Object.fromEntries(w.things)).toEqual({ 'a-1': { value: 'old' } });
  });

  test('that cannot be read is not replaced for that', async () => {
    const w = cloudWorld();
    await w.create(named('old'));
    w.faults.set('read a', [refusal, refusal]);
    await (await w.stack()).check();
    expect(await w.settle()).toBe('CHECK_FAILED');
    expect(await w.update(named('new'))).toBe('UPDATE_FAILED');
    expect(await w.update(named('new'))).toBe('UPDATE_COMPLETE');
    expect(Object.fromEntries(w.things)).toEqual({ 'a-1': { value: 'new' } });
  });

  test('that is gone is made again under its name', async () => {
    const w = cloudWorld();
    await w.create(named('old'));
    w.things.clear();
    await (await w.stack()).check();
    await w.settle();
    expect(await w.update(named('old'))).toBe('UPDATE_COMPLETE');
    expect([...w.things.keys()]).toEqual(['a-2']);
  });

  test('whose update asks for a replacement gets one at once', async () => {
    const w = cloudWorld();
    await w.create(hot({ a: thing({ value: 'old' }), user: thing({ value: { get_resource: 'a' } }) }));
    w.faults.set('update a', [Object.assign(new Error('not updatable'), { replace: true })]);
    expect(
      await w.update(hot({ a: thing({ value: 'new' }), user: thing({ value: { get_resource: 'a' } }) })),
    ).toBe('UPDATE_COMPLETE');
    expect(Object.fromEntries(w.things)).toEqual({ 'a-3': { value: 'new' }, 'user-2': { value: 'a-3' } });
  });
});

test('a malformed answer does not lose the ID that it holds', async () => {
  const deleted: unknown[] = [];
  const sloppy = {
    type: 'Acme::Sloppy',
    properties: {},
    attributes: {},
    create: () => ({ done: false, physicalId: 'x' }) as never,
    delete: ({ physicalId }) => (deleted.push(physicalId), { done: true }) as const,
  };
  const w = world({}, [sloppy]);
  expect(await w.create(hot({ a: { type: sloppy.type } }))).toBe('CREATE_FAILED');
  await w.remove();
  expect(deleted).toEqual(['x']);
});

test('a stack with cloud resources keeps to its region and account', async () => {
  const regions: string[] = [];
  const note = ({ aws }) => (regions.push(aws.region), { done: true }) as const;
  const plugins = [
    {
      name: 'cloud',
      resources: [
        { type: 'Acme::Cloud', needsCloud: true, properties: {}, attributes: {}, create: note, delete: note },
      ],
    },
  ];
  const cloud = (_project, region) => ({ region });
  const w = world({ cloud, settings: { plugins, region: 'north', account: '1' } });
  await w.create(hot({ a: { type: 'Acme::Cloud' } }));
  const elsewhere = (options: object) => world({ ...w.options, ...options }).project.stack('demo');
  await expect((await elsewhere({ cloud: undefined })).delete()).rejects.toThrow('--cloud aws');
  await expect((await elsewhere({ settings: { plugins, account: '2' } })).delete()).rejects.toThrow(
    'account 1',
  );
  const { table, objects } = w.options;
  const south = world({ table, objects, cloud, settings: { plugins, region: 'south', account: '1' } });
  expect(await south.update(hot({ b: { type: 'Acme::Cloud' } }))).toBe('UPDATE_COMPLETE');
  expect(regions).toEqual(['north', 'north', 'north']);
});
