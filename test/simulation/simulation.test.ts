import { describe, expect, test } from 'vitest';
import { loadSimulation } from './bundle.js';
import { SMALL_LIMITS, WITHOUT } from './mutations.js';

const SEEDS = 200;
const MOST_SEEDS_TO_CATCH = 1000;
const LONG = 600_000;

const engine = await loadSimulation();

test('the engine breaks no rule, and meets every kind of fault', { timeout: LONG }, async () => {
  let { violations, unseen } = await engine.simulateMany(1, SEEDS);
  // Which seeds meet a rare outcome changes with the engine's calls, so it goes on until all have been met.
  for (let first = SEEDS + 1; unseen.length > 0 && first < MOST_SEEDS_TO_CATCH; first += 50) {
    const more = await engine.simulateMany(first, 50);
    violations = [...violations, ...more.violations];
    unseen = unseen.filter((outcome) => more.unseen.includes(outcome));
  }
  expect(violations).toEqual([]);
  expect(unseen).toEqual([]);
});

test('nor does it when executions hand over early, and stacks are sharded', { timeout: LONG }, async () => {
  const { violations } = await (await loadSimulation(SMALL_LIMITS)).simulateMany(SEEDS + 1, 12);
  expect(violations).toEqual([]);
});

test('nor does it lose a resource that is moved about', { timeout: LONG }, async () => {
  const runs = [];
  for (let seed = 1; seed <= 100; seed++) runs.push(await engine.simulateMoves(seed));
  expect(
    runs.flatMap(({ seed, violation }) => (violation ? `seed ${seed}: ${violation.message}` : [])),
  ).toEqual([]);
  expect(runs.filter(({ crashesInMoves }) => crashesInMoves > 0).length).toBeGreaterThan(5);
});

test('a seed gives the same run, traced or not, whatever ran before it', async () => {
  const digests = async (seeds: number[], trace?: () => void) => {
    const found = new Map();
    for (const seed of seeds) found.set(seed, (await engine.simulate(seed, { trace })).digest);
    return found;
  };
  const first = await digests([1, 2, 3, 4]);
  expect(await digests([4, 3, 2, 1], () => {})).toEqual(first);
  expect(new Set(first.values()).size).toBe(4);
});

describe('the simulation can fail', () => {
  test.for(Object.entries(WITHOUT))('without %s', { timeout: LONG }, async ([, mutation]) => {
    const mutant = await loadSimulation(mutation.edits);
    const options = { favouring: mutation.favouring, story: mutation.story ?? 'updates' };
    let run = await mutant.simulate(1, options);
    while (!mutation.breaks.includes(run.violation?.rule) && run.seed < MOST_SEEDS_TO_CATCH)
      run = await mutant.simulate(run.seed + 1, options);
    expect(mutation.breaks).toContain(run.violation?.rule);
    expect((await engine.simulate(run.seed, options)).violation).toBeUndefined();
  });

  test('a mutation that no longer applies is an error', async () => {
    const stale = { file: 'shared/engine/runtime/wake.ts', from: 'not in the file', to: '' };
    await expect(loadSimulation([stale])).rejects.toThrow('no longer applies: shared/engine/runtime/wake.ts');
  });
});
