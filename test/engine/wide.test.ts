import { expect, test } from 'vitest';
import { MemoryTable } from '../../shared/adapters/memory.ts';
import { hot, thing, world } from './world.ts';

const many = (prefix: string, count: number, make: (index: number) => object) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${prefix}${index}`, make(index)]));

test.for([
  ['wait for nothing', []],
  ['wait for the same two', ['hub', 'other']],
] as const)('of many resources that %s, a hundred are started at a time', async ([, dependsOn]) => {
  let most = 0;
  const counting = {
    type: 'Acme::Counting',
    properties: {},
    attributes: {},
    create() {
      most = Math.max(most, w.workflows.running().filter(({ name }) => /^demo-r\d/.test(name)).length);
      return { done: true } as const;
    },
  };
  const w = world({}, [counting]);
  const resources = many('r', 450, () => ({ type: counting.type, depends_on: dependsOn }));
  expect(await w.create(hot({ hub: thing(), other: thing(), ...resources }))).toBe('CREATE_COMPLETE');
  expect(most).toBeGreaterThan(50);
  // One that has started the next may not have ended yet.
  expect(most).toBeLessThanOrEqual(200);
  expect(w.workflows.counters.executions).toBe(453);
});

test('a resource that waits does not hold up those behind it', async () => {
  const w = world();
  await w.begin(hot(many('r', 250, () => thing({ takes: { create: 600 } }))));
  expect(w.things.size).toBe(250);
});

test('a failure does not keep the resources that wait for nothing from starting', async () => {
  const w = world();
  const started = w.clock.now();
  const resources = many('r', 250, (index) => thing(index === 0 ? { fails: ['create'] } : {}));
  expect(await w.create(hot(resources))).toBe('CREATE_FAILED');
  expect([w.things.size, w.clock.now() - started]).toEqual([249, 0]);
});

test('while a cloud turns resources away, those behind them are held back for a while', async () => {
  const w = world({ concurrency: async () => 4 });
  const busy = () =>
    Array.from({ length: 6 }, () => Object.assign(new Error('Slow down'), { retryable: true }));
  for (const index of [0, 1, 2]) w.faults.set(`create r${index}`, busy());
  await w.begin(hot(many('r', 9, () => thing())));
  await w.pass(10);
  expect(new Set(w.calls()).size).toBe(3);
  await w.pass(10);
  expect(w.things.size).toBe(6);
  expect(await w.settle()).toBe('CREATE_COMPLETE');
  expect(w.workflows.counters.executions).toBe(10);
});

test('a slow nested stack keeps its lane only for a while, since it may wait for one behind it', async () => {
  const w = world({ concurrency: async () => 4 });
  const files = { 'slow.yaml': hot({ slow: thing({ takes: { create: 600 } }) }) };
  await w.begin(hot(many('r', 12, () => ({ type: 'slow.yaml' }))), { files });
  expect(w.things.size).toBe(3);
  await w.pass(50);
  expect(w.things.size).toBe(12);
  expect(await w.settle()).toBe('CREATE_COMPLETE');
  expect(w.workflows.counters.executions).toBe(37);
});

test('the watchdog starts all that a lost lane had yet to', async () => {
  const w = world({ concurrency: async () => 1 });
  w.faults.set('create r1', [Object.assign(new Error('Slow down'), { retryable: true })]);
  await w.begin(hot(many('r', 6, () => thing())));
  const [holder] = w.workflows.running().filter(({ machine }) => machine === 'resource');
  w.workflows.kill(holder.machine, holder.name);
  expect(w.things.size).toBe(1);
  expect(await w.settle()).toBe('CREATE_COMPLETE');
  expect([w.things.size, w.workflows.counters.executions]).toEqual([6, 8]);
});

test.for([
  ['leaves a step that failed to the retry of its execution', false, 2],
  ['starts a step that failed again if its execution is lost', true, 3],
] as const)('the watchdog %s', async ([, isLost, executions]) => {
  const table = new MemoryTable();
  const put = table.put.bind(table);
  let faults = 0;
  table.put = (item, expected) =>
    item.pk.startsWith('resources#') && item.sk === 'a' && expected && faults > 0 && --faults === 0
      ? Promise.reject(new Error('Throttled'))
      : put(item, expected);
  // The retry comes just after the watchdog's first look.
  const failSlowly = async (error: unknown) => {
    const [step] = w.workflows.running().filter(({ machine }) => machine === 'resource');
    if (isLost) w.workflows.kill(step.machine, step.name);
    await new Promise<void>((resolve) => w.clock.after(15_000, resolve));
    throw error;
  };
  const w = world({ table, invoke: (handler) => handler().catch(failSlowly) });
  await w.begin(hot({ a: thing({ takes: { create: 20 } }) }));
  await w.pass(19);
  // The write after the claim.
  faults = 2;
  expect(await w.settle()).toBe('CREATE_COMPLETE');
  expect([faults, w.workflows.counters.executions]).toEqual([0, executions]);
});
