import validate from 'asl-validator';
import { expect, test } from 'vitest';
import { operationMachine, resourceMachine } from '../../infra/workflows/definitions.ts';
import { DONE, harness, TURN } from './harness.ts';

const PARK = { ...TURN, round: 1, next: 'park', seconds: 60 };

test.each([operationMachine, resourceMachine])('asl-validator accepts %o', (machine) => {
  const { isValid, errors } = validate(machine('arn:aws:lambda:us-east-1:123456789012:function:f'));
  expect({ isValid, errors }).toEqual({ isValid: true, errors: [] });
});

test.each(['operation', 'resource'])(
  'the %s machine waits, parks until its timeout, and fails',
  async (machine) => {
    const verdicts = [{ next: 'wait', seconds: 5 }, PARK, { next: 'failed', result: 'no' }];
    const { workflows, ends, drain } = harness((event) =>
      event.token ? undefined : { ...event, ...verdicts[event.round], round: event.round + 1 },
    );
    await workflows.start(machine, 'one', TURN);
    await drain();
    const error = expect.stringMatching(/^Calor\./);
    expect(ends).toEqual([
      {
        machine,
        name: 'one',
        input: TURN,
        status: 'FAILED',
        error,
        cause: 'no',
        startedAt: 0,
        endedAt: 65_000,
      },
    ]);
    expect(workflows.counters).toEqual({ executions: 1, transitions: 9, invocations: 4 });
  },
);

test('a wake resumes a parked execution once, and cancels its timeout', async () => {
  const tokens = [];
  const { workflows, clock, ends } = harness((event) => (event.token ? tokens.push(event.token) : PARK));
  await workflows.start('resource', 'one', TURN);
  await workflows.idle();
  for (const token of [tokens[0], tokens[0], 'unknown']) {
    await workflows.wake(token);
    await workflows.idle();
  }
  expect([new Set(tokens).size, clock.pending, ends]).toEqual([2, 1, []]);
  clock.advanceToNext();
  await workflows.idle();
  await workflows.wake(tokens[1]);
  await workflows.idle();
  expect(tokens).toHaveLength(3);
});

test('a wake counts before the function has returned, even if the function then fails', async () => {
  const { workflows, ends, drain } = harness(async (event) => {
    if (!event.token) return event.round === 0 ? PARK : DONE;
    await workflows.wake(event.token);
    throw new Error('late');
  });
  await workflows.start('resource', 'one', TURN);
  await drain();
  expect(ends).toMatchObject([{ status: 'SUCCEEDED', output: DONE, endedAt: 0 }]);
  expect(workflows.counters.invocations).toBe(3);
});

test('retries back off, with a cap and jitter, and then fail with the error', async () => {
  const times = [];
  const fail = () => {
    times.push(clock.now());
    throw new TypeError('broken');
  };
  const { workflows, clock, ends, drain } = harness(fail, { random: () => Uint8Array.of(128, 0, 0, 0) });
  await workflows.start('resource', 'one', TURN);
  await drain();
  expect(times).toEqual([0, 500, 1500, 3500, 7500, 15_500, 25_500]);
  expect(ends).toMatchObject([
    { status: 'FAILED', error: 'TypeError', cause: expect.stringContaining('broken') },
  ]);
});

test.each([
  ['a step', (event) => !event.token],
  ['a park', (event) => event.token],
])(
  '%s that Lambda throttles waits its turn, and uses up none of the retries for failures',
  async (_, isMeant) => {
    const errors = Array(50).fill('Lambda.TooManyRequestsException');
    const failures = Array(6).fill('Error');
    const rounds = [];
    const { workflows, ends, drain } = harness((event) => {
      const name = (isMeant(event) && errors.shift()) || (!event.token && failures.shift());
      if (name) throw Object.assign(new Error('no'), { name });
      rounds.push(event.token ? 'parked' : event.round);
      return event.round === 0 ? PARK : DONE;
    });
    await workflows.start('resource', 'one', TURN);
    await drain();
    expect([ends[0].status, rounds, errors]).toEqual(['SUCCEEDED', [0, 'parked', 1], []]);
  },
);

test('a name starts once in each machine, running or closed', async () => {
  const { workflows, ends, drain } = harness(() => DONE);
  await Promise.all(
    ['resource', 'resource', 'operation'].map((machine) => workflows.start(machine, 'one', TURN)),
  );
  await drain();
  await workflows.start('resource', 'one', { ...TURN, round: 9 });
  await drain();
  expect(ends).toHaveLength(2);
});

test('start refuses unsafe names and oversized input', async () => {
  const { workflows } = harness(() => DONE);
  for (const name of ['', 'a b', 'é', 'a\n', 'x'.repeat(81)]) {
    await expect(workflows.start('resource', name, TURN)).rejects.toThrow('execution name');
  }
  await expect(workflows.start('resource', 'big', { pad: 'é'.repeat(131_072) })).rejects.toThrow('262144');
  await workflows.start('resource', 'x'.repeat(80), TURN);
  expect(workflows.counters.executions).toBe(1);
});

test.each([
  [{ next: 'wait', seconds: 1.5 }, 'States.Runtime'],
  [{ next: 'wait', seconds: -1 }, 'States.Runtime'],
  [{ next: 'park', seconds: 0 }, 'States.Runtime'],
  [{ next: 'park' }, 'States.Runtime'],
  [{ next: 'failed', result: 1 }, 'States.Runtime'],
  [{}, 'States.Runtime'],
  [{ next: 'done', result: 'x'.repeat(262_144) }, 'States.DataLimitExceeded'],
])('bad verdict %# is neither retried nor caught', async (verdict, error) => {
  const { workflows, ends, drain } = harness(() => ({ ...TURN, ...verdict }));
  await workflows.start('resource', 'one', TURN);
  await drain();
  expect(ends).toMatchObject([{ status: 'FAILED', error }]);
  expect(workflows.counters.invocations).toBe(1);
});

// Starting and ending take 11 events, a round with a wait takes 9, and a round with a park 13.
test.each([
  ['wait', 2776, 'SUCCEEDED'],
  ['wait', 2777, 'FAILED'],
  ['park', 1922, 'SUCCEEDED'],
  ['park', 1923, 'FAILED'],
])('history: %s for %i rounds has %s', async (next, rounds, status) => {
  const { workflows, ends, drain } = harness(({ ref, round }) =>
    round < rounds ? { ref, round: round + 1, next, seconds: 1 } : DONE,
  );
  await workflows.start('resource', 'one', TURN);
  await drain();
  expect(ends).toMatchObject([{ status }]);
});

test('10,000 executions keep to the cap and do not starve an operation', async () => {
  const order = [];
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  const { workflows, ends } = harness(async (_event, name) => {
    order.push(name);
    await opened;
    return DONE;
  });
  for (let index = 0; index < 10_000; index++) await workflows.start('resource', `r${index}`, TURN);
  await workflows.start('operation', 'late', TURN);
  expect([order.length, workflows.running().length]).toEqual([128, 10_001]);
  open();
  await workflows.idle();
  expect(order.indexOf('operation')).toBeLessThan(130);
  expect(ends).toHaveLength(10_001);
});

test('kill leaves no trace', async () => {
  const { workflows, clock, ends } = harness(() => PARK);
  await workflows.start('resource', 'one', TURN);
  await workflows.idle();
  workflows.kill('resource', 'one');
  expect([workflows.running(), clock.pending, ends]).toEqual([[], 0, []]);
  await workflows.start('resource', 'one', TURN);
  expect(workflows.running()).toEqual([{ machine: 'resource', name: 'one' }]);
});

test('stop waits for what is in flight and runs nothing more', async () => {
  let returned = false;
  const slow = async () => {
    await new Promise((resolve) => setImmediate(resolve));
    await workflows.start('resource', 'dependent', TURN);
    returned = true;
    return PARK;
  };
  const { workflows, clock, ends } = harness(slow, { maxConcurrentInvocations: 1 });
  await workflows.start('resource', 'flying', TURN);
  await workflows.start('resource', 'queued', TURN);
  await workflows.stop();
  expect([returned, workflows.running(), clock.pending, ends]).toEqual([true, [], 0, []]);
  expect(workflows.counters.invocations).toBe(1);
});

test('invocations that fall due before the host starts any are started together, up to the limit', async () => {
  const starts = [];
  const options = { defer: (start) => starts.push(start), maxConcurrentInvocations: 3 };
  const { workflows, ends } = harness(() => DONE, options);
  for (const name of 'abcde') await workflows.start('resource', name, TURN);
  let isIdle = false;
  void workflows.idle().then(() => (isIdle = true));
  const turn = async () => {
    starts.shift()?.();
    await new Promise(setImmediate);
    return [ends.length, starts.length, isIdle];
  };
  expect([workflows.counters.invocations, starts.length]).toEqual([0, 1]);
  expect(await turn()).toEqual([3, 1, false]);
  expect(await turn()).toEqual([5, 0, true]);
});
