// Actions on a stack as it stands: snapshot, suspend, resume and check.
import { describe, expect, test } from 'vitest';
import { hot, outputs, request, thing, world } from './world.ts';

const files = { 'child.yaml': hot({ t: thing({ value: 'inner' }) }, outputs({ id: { get_resource: 't' } })) };

test('a snapshot is restored, with its template and what each plugin saved', async () => {
  const w = world();
  await w.create(hot({ child: { type: 'child.yaml' } }), { files });
  const { id } = await (await w.stack()).snapshot('first');
  await w.settle();
  w.things.set('t-1', { value: 'scribbled' });
  await w.update(hot({ child: { type: 'child.yaml' }, extra: thing() }), { files });
  await (await w.stack()).restore(id);
  expect(await w.settle()).toBe('RESTORE_COMPLETE');
  expect(Object.fromEntries(w.things)).toEqual({ 't-1': { value: 'inner' } });
  expect(await (await w.stack()).snapshots()).toMatchObject([{ id, name: 'first', status: 'COMPLETE' }]);
});

test('suspend goes against the order of creation, and resume with it', async () => {
  const w = world();
  await w.create(hot({ a: thing(), b: thing({}, { depends_on: 'a' }) }));
  w.calls();
  await (await w.stack()).suspend();
  await w.settle();
  await (await w.stack()).resume();
  await w.settle();
  expect(w.calls()).toEqual(['suspend b', 'suspend a', 'resume a', 'resume b']);
});

test('a suspend does not hide a failure from the next update', async () => {
  const w = world();
  await w.create(hot({ a: thing() }));
  await w.update(hot({ a: thing({ fails: ['update'] }) }));
  await (await w.stack()).suspend();
  expect(await w.settle()).toBe('SUSPEND_FAILED');
  expect(await w.update(hot({ a: thing() }))).toBe('UPDATE_COMPLETE');
  expect([...w.things.keys()]).toEqual(['a-2']);
});

test('only an update or a delete takes over from a running operation', async () => {
  const w = world();
  await w.begin(hot({ a: thing({ takes: { create: 60 } }) }));
  const stack = await w.stack();
  for (const ask of [
    () => stack.suspend(),
    () => stack.check(),
    () => stack.snapshot(),
    () => stack.abandon(),
  ]) {
    await expect(ask()).rejects.toMatchObject({ kind: 'in-progress' });
  }
  expect(await stack.snapshots()).toEqual([]);
  await stack.update(request(hot({})));
  expect(await w.settle()).toBe('UPDATE_COMPLETE');
  expect(w.things.size).toBe(0);
});

describe('a check', () => {
  const top = hot({ child: { type: 'child.yaml' } });
  const check = async (w) => (await w.stack()).check().then(() => w.settle());

  test('reports drift by property through nested stacks, every time, and an update repairs it', async () => {
    const w = world();
    await w.create(top, { files });
    w.things.set('t-1', { value: 'scribbled' });
    await check(w);
    expect(await check(w)).toBe('CHECK_FAILED');
    expect(await w.reason()).toMatch(/resources\.child\.resources\.t .*value is "scribbled", not "inner"/);
    await w.update(top, { files });
    expect(Object.fromEntries(w.things)).toEqual({ 't-1': { value: 'inner' } });
    expect(await check(w)).toBe('CHECK_COMPLETE');
  });

  test('finds a resource that is gone, and an update makes it again', async () => {
    const w = world();
    await w.create(top, { files });
    w.things.clear();
    expect(await check(w)).toBe('CHECK_FAILED');
    await w.update(top, { files });
    expect([...w.things.keys()]).toEqual(['t-2']);
  });
});
