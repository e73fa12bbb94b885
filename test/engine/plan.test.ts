import { describe, expect, test } from 'vitest';
import { hot, outputs, request, thing, world, type Given } from './world.ts';

async function planOf(w, text: string, given?: Given) {
  const plan = await (await w.stack()).plan(request(text, given));
  const byPath = Object.fromEntries(
    plan.resources.map((view) => [[...view.parents, view.name].join('/'), view]),
  );
  const changes = Object.fromEntries(
    Object.entries(byPath).map(([path, { change, certain }]) => [path, certain ? change : `${change}?`]),
  );
  return { ...plan, byPath, changes };
}

const parameters = { shape: { type: 'string', default: 'x' }, value: { type: 'string', default: 'x' } };
const files = {
  'child.yaml': hot(
    { a: thing({ shape: { get_param: 'shape' } }), b: thing({ value: { get_param: 'value' } }) },
    {
      parameters,
      ...outputs({ a: { get_resource: 'a' }, b: { get_resource: 'b' }, text: { get_attr: ['b', 'value'] } }),
    },
  ),
};
const top = hot(
  {
    child: {
      type: 'child.yaml',
      properties: { shape: { get_param: 'shape' }, value: { get_param: 'value' } },
    },
    onA: thing({ shape: { get_attr: ['child', 'a'] } }),
    onB: thing({ shape: { get_attr: ['child', 'b'] } }),
    onText: thing({ value: { get_attr: ['child', 'text'] } }),
  },
  { parameters, ...outputs({ a: { get_attr: ['child', 'a'] }, b: { get_attr: ['child', 'b'] } }) },
);

test('a plan follows a replacement through a nested stack, and back to the parameter', async () => {
  const w = world();
  await w.create(top, { files });
  w.calls();
  const plan = await planOf(w, top, { files, parameters: { shape: 'y' } });
  expect(plan.changes).toEqual({
    child: 'update',
    'child/a': 'replace',
    'child/b': 'none',
    onA: 'replace?',
    onB: 'none',
    onText: 'none',
  });
  expect(plan.byPath['child/a'].differences).toEqual([
    { section: 'properties', path: ['shape'], before: 'x', after: 'y', forcesReplacement: true },
  ]);
  expect(plan.byPath.onA.differences).toMatchObject([{ unknown: true }]);
  expect(plan.byPath.onA.chain).toEqual([
    '"shape" of onA reads "a" of child',
    '"a" of child reads child/a, and child/a is replaced',
    '"shape" of child/a reads the parameter "shape"',
    '"shape" of child reads the parameter "shape", which changed',
  ]);
  expect(plan.outputs).toMatchObject([
    { name: 'a', change: 'update', unknown: true },
    { name: 'b', change: 'none' },
  ]);
  expect(w.calls()).toEqual([]);
});

test('a hidden value is masked on both sides', async () => {
  const w = world();
  const text = hot(
    { a: thing({ value: { get_param: 'p' } }) },
    { parameters: { p: { type: 'string', hidden: true } }, ...outputs({ p: { get_param: 'p' } }) },
  );
  await w.create(text, { parameters: { p: 'swordfish' } });
  const plan = await planOf(w, text, { parameters: { p: 'marlin' } });
  expect(plan.byPath.a.differences).toMatchObject([{ before: '******', after: '******', secret: true }]);
  expect(JSON.stringify(plan, (_key, value) => (value instanceof Map ? [...value] : value))).not.toMatch(
    /swordfish|marlin/,
  );
});

test('a group whose size is not known yet says so, and any member may go', async () => {
  const w = world();
  const sized = (value: string) =>
    hot({
      n: thing({ value }),
      g: {
        type: 'OS::Heat::ResourceGroup',
        properties: { count: { get_attr: ['n', 'value'] }, resource_def: thing() },
      },
    });
  await w.create(sized('2'));
  const plan = await planOf(w, sized('1'));
  expect(plan.byPath.g.contentsUnknown).toBe(true);
  expect(plan.changes).toEqual({ n: 'update', g: 'update?', 'g/0': 'delete?', 'g/1': 'delete?' });
  expect(await w.update(sized('1'), { approval: plan.approval })).toBe('UPDATE_COMPLETE');
});

describe('an approval', () => {
  test('is refused once the stack has changed', async () => {
    const w = world();
    await w.create(top, { files });
    const { approval } = await planOf(w, top, { files });
    await w.update(top, { files });
    await expect(w.update(top, { files, approval })).rejects.toMatchObject({ kind: 'outdated' });
    await expect(w.update(top, { files, approval: 'nonsense' })).rejects.toMatchObject({ kind: 'invalid' });
  });

  test.each([
    ['replace', top, { shape: 'y' }],
    ['delete', hot({}), {}],
  ])('is refused with a request that would %s what the plan did not show', async (_verb, text, values) => {
    const w = world();
    await w.create(top, { files });
    const { approval } = await planOf(w, top, { files, parameters: { value: 'y' } });
    w.calls();
    await expect(w.update(text, { files, parameters: values, approval })).rejects.toThrow(
      'The approval is of another plan',
    );
    expect(w.calls()).toEqual([]);
    expect(await w.update(top, { files })).toBe('UPDATE_COMPLETE');
    expect(w.calls()).toEqual([]);
  });
});

test('a delete and a create that look alike are suggested as a move', async () => {
  const w = world();
  await w.create(hot({ old: thing({ value: 'x' }), other: thing({ value: 'z' }) }));
  const plan = await planOf(w, hot({ child: { type: 'child.yaml' } }), { files });
  expect(plan.suggestedMoves).toEqual([{ from: 'old', to: 'child/b' }]);
});

test('taking Retain away is a change', async () => {
  const w = world();
  await w.create(hot({ a: thing({}, { deletion_policy: 'Retain' }) }));
  expect((await planOf(w, hot({ a: thing() }))).byPath.a).toMatchObject({
    change: 'update',
    differences: [{ section: 'policy', before: 'Retain' }],
  });
});

test('a move out of another region is neither suggested nor made', async () => {
  const w = world();
  const far = {
    type: 'OS::Heat::Stack',
    properties: { template: hot({ q: thing() }), context: { region_name: 'south' } },
  };
  await w.create(hot({ far }));
  expect((await planOf(w, hot({ q: thing() }))).suggestedMoves).toEqual([]);
  await expect(
    w.update(hot({ q: thing() }), { environment: { moved: [{ from: 'far/q', to: 'q' }] } }),
  ).rejects.toThrow('in the region south');
});
