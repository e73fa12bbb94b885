import { expect, test } from 'vitest';
import { hot, outputs, request, thing, world } from './world.ts';

const SHAPE = { shape: { get_param: 'shape' } };
const PARAMETERS = { parameters: { shape: { type: 'string' } } };
const files = {
  'inner.yaml': hot({ old: thing(SHAPE) }, { ...PARAMETERS, ...outputs({ id: { get_resource: 'old' } }) }),
  'outer.yaml': hot(
    { inner: { type: 'inner.yaml', properties: SHAPE } },
    { ...PARAMETERS, ...outputs({ id: { get_attr: ['inner', 'id'] } }) },
  ),
};

function top(shape: string) {
  return hot({
    outer: { type: 'outer.yaml', properties: { shape } },
    reader: thing({ value: { get_attr: ['outer', 'id'] } }),
  });
}

async function created() {
  const w = world();
  await w.create(top('round'), { files });
  w.calls();
  return w;
}

test('what a nested stack replaces stays until its readers have moved, at any depth', async () => {
  const w = await created();
  expect(await w.update(top('square'), { files })).toBe('UPDATE_COMPLETE');
  expect(w.calls()).toEqual(['create old', 'update reader', 'delete old']);
  const before = w.workflows.counters.executions;
  expect(await w.update(top('square'), { files })).toBe('UPDATE_COMPLETE');
  expect(w.workflows.counters.executions - before).toBe(1);
});

test('a rollback takes it back into use', async () => {
  const w = await created();
  const before = [...w.things.keys()];
  w.faults.set('create later', [new Error('no room')]);
  const failing = JSON.parse(top('square'));
  failing.resources.later = thing({}, { depends_on: 'outer' });
  failing.resources.reader.depends_on = 'later';
  expect(await w.update(JSON.stringify(failing), { files, disableRollback: false })).toBe(
    'ROLLBACK_COMPLETE',
  );
  expect([...w.things.keys()]).toEqual(before);
});

test('after a failed update it is in the next plan, and that update deletes it', async () => {
  const w = await created();
  w.faults.set('update reader', [new Error('busy')]);
  expect(await w.update(top('square'), { files })).toBe('UPDATE_FAILED');
  expect(w.things.has('old-1')).toBe(true);
  const stack = await w.stack();
  const { resources, approval } = await stack.plan(request(top('square'), { files }));
  expect(resources.filter(({ leftover }) => leftover).map(({ parents, name }) => [...parents, name])).toEqual(
    [['outer', 'inner', 'old']],
  );
  expect(await w.update(top('square'), { files, approval })).toBe('UPDATE_COMPLETE');
  expect([w.things.has('old-1'), w.things.size]).toEqual([false, 2]);
});

test('after a failed update, a delete takes its reader first', async () => {
  const w = await created();
  w.faults.set('update reader', [new Error('busy')]);
  await w.update(top('square'), { files });
  w.calls();
  expect(await w.remove()).toBe('DELETE_COMPLETE');
  expect([w.calls(), w.things.size]).toEqual([['delete reader', 'delete old', 'delete old'], 0]);
});

test('a failure to delete it names it, is not rolled back, and is mended by the next update', async () => {
  const w = await created();
  w.faults.set('delete old', [new Error('locked')]);
  expect(await w.update(top('square'), { files, disableRollback: false })).toBe('UPDATE_FAILED');
  expect(await w.reason()).toMatch(
    /resources\.outer\.resources\.inner\.resources\.old \(inner\.yaml:.*locked/,
  );
  expect((await w.statuses()).outer).toBe('UPDATE_FAILED');
  expect(await w.update(top('square'), { files })).toBe('UPDATE_COMPLETE');
  expect(w.things.size).toBe(2);
});

test('a group that shrinks keeps the member until its readers have let go', async () => {
  const group = (count: number) =>
    hot(
      {
        group: { type: 'OS::Heat::ResourceGroup', properties: { count, resource_def: thing() } },
        reader: thing({ value: { list_join: [' ', { get_attr: ['group', 'refs'] }] } }),
      },
      outputs({ seen: { get_attr: ['reader', 'value'] } }),
    );
  const w = world();
  await w.create(group(2));
  w.calls();
  await w.update(group(1));
  expect(w.calls()).toEqual(['update reader', 'delete 1']);
  expect((await w.outputs()).seen).toMatch(/^0-\d$/);
});

test.each(['above', 'under'])(
  'it outlasts the replaced reader "%s", although the two changed places in an update that was tried twice',
  async (reader) => {
    const w = world();
    const inner = (shape: string) => ({ type: 'inner.yaml', properties: { shape } });
    await w.create(
      hot({ inner: inner('round'), [reader]: thing({ shape: { get_attr: ['inner', 'id'] } }) }),
      {
        files,
      },
    );
    const swapped = hot({
      inner: { ...inner('square'), depends_on: reader },
      [reader]: thing({ shape: 'free' }),
    });
    w.faults.set('create old', [new Error('no room')]);
    expect(await w.update(swapped, { files })).toBe('UPDATE_FAILED');
    w.calls();
    expect(await w.update(swapped, { files })).toBe('UPDATE_COMPLETE');
    expect(w.calls().find((call) => call.startsWith('delete'))).toBe(`delete ${reader}`);
  },
);
