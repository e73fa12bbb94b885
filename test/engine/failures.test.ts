// A failure is data.
import { expect, test } from 'vitest';
import { MemoryObjects, MemoryTable } from '../../shared/adapters/memory.ts';
import { hot, thing, world } from './world.ts';

const file = 'app (2): a.yaml';
const top = hot({ 'the.app': { type: file } });
const failing = { files: { [file]: hot({ 'db: 1': thing({ fails: ['create'], value: 'this-one' }) }) } };
const failure = {
  code: 'action-failed',
  message: 'cannot create this-one',
  path: ['the.app', 'db: 1'],
  at: { file, line: 4, column: 3 },
};

test('the stack, each resource on the way and their events have its path, code, message and place', async () => {
  const w = world();
  await w.create(top, failing);
  const stack = await w.stack();
  expect(stack.view.failure).toEqual({ ...failure, action: 'CREATE' });
  expect((await stack.resources({ depth: 1 })).map((view) => view.failure)).toEqual([
    failure,
    { ...failure, path: ['db: 1'] },
  ]);
  const failed = (await stack.events({ depth: 1 })).filter(({ status }) => status === 'FAILED');
  expect(failed.map((event) => [...event.parents, ...event.failure!.path])).toEqual(
    Array(4).fill(failure.path),
  );
});

test('a rollback keeps the failure that it follows, and a mended stack has none', async () => {
  const w = world();
  await w.create(hot({}));
  expect(await w.update(top, { ...failing, disableRollback: false })).toBe('ROLLBACK_COMPLETE');
  expect((await w.stack()).view.failure).toEqual({ ...failure, action: 'UPDATE' });
  await w.update(hot({}));
  expect((await w.stack()).view.failure).toBeUndefined();
});

test('an action that was cut short has the cause', async () => {
  const w = world();
  await w.create(hot({ slow: thing({ takes: { create: 1000 } }) }), { timeoutMinutes: 1 });
  const stack = await w.stack();
  expect(stack.view.failure).toMatchObject({ code: 'timed-out', path: [] });
  expect((await stack.resource('slow')).failure).toMatchObject({
    code: 'aborted',
    path: ['slow'],
    cause: { code: 'timed-out' },
  });
});

test('a function that fails is placed at its call', async () => {
  const w = world();
  const text =
    'heat_template_version: wallaby\nresources:\n  a: {type: Acme::Thing}\n  b:\n    type: Acme::Thing\n    properties:\n      value: {str_split: [",", {get_resource: a}, 7]}';
  await w.create(text);
  expect((await w.stack()).view.failure).toMatchObject({
    code: 'template',
    path: ['b'],
    at: { file: 'top.yaml', line: 7 },
  });
});

test("a plugin's words are stored only encrypted, and reach no execution or trace", async () => {
  const table = new MemoryTable();
  const seen: unknown[] = [];
  const put = table.put.bind(table);
  table.put = (item, expected) => (seen.push(item), put(item, expected));
  const w = world({ table, onExecutionEnd: (...ended) => void seen.push(ended) });
  await w.create(top, { ...failing, disableRollback: false });
  const text = JSON.stringify([seen, await (await w.stack()).trace()]);
  expect(text).toContain('action-failed');
  expect(text).not.toContain('this-one');
});

test('a plugin that fills an empty map of a stored stack fails, and nothing else gets the entry', async () => {
  const sizes: number[] = [];
  const careless = {
    type: 'Acme::Careless',
    properties: {},
    attributes: {},
    create: () => ({ done: true as const }),
    delete({ stack }) {
      sizes.push(stack.parameter('map').size);
      stack.parameter('map').set('leaked', 'x');
      return { done: true as const };
    },
  };
  const storage = { table: new MemoryTable(), objects: new MemoryObjects() };
  const resources = { a: { type: careless.type }, b: { type: careless.type } };
  await world(storage, [careless]).create(
    hot(resources, { parameters: { map: { type: 'json', default: {} } } }),
  );
  expect(await world(storage, [careless]).remove()).toBe('DELETE_FAILED');
  expect(new Set(sizes)).toEqual(new Set([0]));
});
