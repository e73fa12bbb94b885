// What a delete takes, and what it leaves: deletion policies, external resources and shared IDs.
import { expect, test } from 'vitest';
import { hot, outputs, request, THING, thing, world } from './world.ts';

const files = { 'child.yaml': hot({ t: thing({ value: 'inner' }) }, outputs({ id: { get_resource: 't' } })) };

test.each([
  ['Delete', ['delete a']],
  ['Retain', []],
  ['Snapshot', ['snapshot a', 'delete a']],
])('the deletion policy %s calls %j', async (deletion_policy, calls) => {
  const w = world();
  await w.create(hot({ a: thing() }));
  await w.update(hot({ a: thing({}, { deletion_policy }) }));
  w.calls();
  await w.remove();
  expect(w.calls()).toEqual(calls);
});

test('a retained nested stack can then be deleted by itself', async () => {
  const w = world();
  await w.create(hot({ child: { type: 'child.yaml', deletion_policy: 'Retain' } }), { files });
  const { physicalId } = await (await w.stack()).resource('child');
  await w.remove();
  expect(w.things.size).toBe(1);
  await (await w.stack(physicalId)).delete();
  expect(await w.settle(physicalId)).toBe('DELETE_COMPLETE');
  expect(w.things.size).toBe(0);
});

test('Retain is a way out of a delete that keeps failing', async () => {
  const w = world();
  await w.create(hot({ a: thing({ fails: ['delete'] }) }));
  expect(await w.remove()).toBe('DELETE_FAILED');
  expect(await w.update(hot({ a: thing({ fails: ['delete'] }, { deletion_policy: 'Retain' }) }))).toBe(
    'UPDATE_COMPLETE',
  );
  expect(await w.remove()).toBe('DELETE_COMPLETE');
  expect([...w.things.keys()]).toEqual(['a-1']);
});

test('an UpdateReplacePolicy counts in the update that adds it', async () => {
  const w = world();
  const text = (shape: string, more = {}) =>
    JSON.stringify({ Resources: { A: { Type: THING, Properties: { shape }, ...more } } });
  await w.create(text('x'));
  const retaining = text('y', { UpdateReplacePolicy: 'Retain' });
  expect((await (await w.stack()).plan(request(retaining))).resources).toMatchObject([
    { change: 'replace', retained: true },
  ]);
  await w.update(retaining);
  expect(w.things.size).toBe(2);
});

test('an external resource must exist, and is only ever read', async () => {
  const w = world();
  const text = hot({ a: thing({}, { external_id: 'theirs' }) });
  expect(await w.create(text)).toBe('CREATE_FAILED');
  w.things.set('theirs', {});
  expect(await w.update(text)).toBe('UPDATE_COMPLETE');
  await (await w.stack()).suspend();
  await w.settle();
  await w.remove();
  expect(new Set(w.calls())).toEqual(new Set(['read a']));
});

test("an external resource does not become the stack's by losing its external_id", async () => {
  const w = world();
  w.things.set('theirs', {});
  await w.create(hot({ a: thing({}, { external_id: 'theirs' }) }));
  expect(await w.update(hot({ a: thing() }))).toBe('UPDATE_FAILED');
  await w.remove();
  expect([...w.things.keys()]).toEqual(['theirs']);
});

test('what a rename has taken over by its name is not deleted with the old name', async () => {
  const deleted: unknown[] = [];
  const named = {
    type: 'Acme::Named',
    properties: {},
    attributes: {},
    create: () => ({ done: true, physicalId: 'x' }) as const,
    delete: ({ name }) => (deleted.push(name), { done: true }) as const,
  };
  const w = world({}, [named]);
  await w.create(hot({ a: { type: named.type } }));
  await w.update(hot({ b: { type: named.type } }));
  await w.remove();
  expect(deleted).toEqual(['b']);
});

test('cloud resources whose IDs merely look alike are each deleted', async () => {
  const deleted: unknown[] = [];
  const stage = {
    type: 'Acme::Stage',
    needsCloud: true,
    properties: {},
    attributes: {},
    create: () => ({ done: true, physicalId: 'prod' }) as const,
    delete: ({ name }) => (deleted.push(name), { done: true }) as const,
  };
  const w = world({ cloud: (_project, region) => ({ region }) }, [stage]);
  await w.create(hot({ a: { type: stage.type }, b: { type: stage.type } }));
  await w.update(hot({ b: { type: stage.type } }));
  expect(deleted).toEqual(['a']);
});

test('a nested stack whose delete failed is repaired, not replaced', async () => {
  const w = world();
  const text = hot({ child: { type: 'child.yaml' } });
  const given = { files: { 'child.yaml': hot({ data: thing(), guard: thing({}, { depends_on: 'data' }) }) } };
  await w.create(text, given);
  w.faults.set('delete guard', [new Error('in use')]);
  expect(await w.update(hot({}))).toBe('UPDATE_FAILED');
  expect(await w.update(text, given)).toBe('UPDATE_COMPLETE');
  expect([...w.things.keys()]).toEqual(['data-1', 'guard-3']);
});
