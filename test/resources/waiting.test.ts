import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { parseJson } from '../../shared/syntax/json.ts';
import { jsonText } from '../../shared/values/text.ts';
import type { Json } from '../../shared/values/values.ts';
import { contextOf, plugin, siblingOf } from './plugins.ts';

const native = plugin('OS::Heat::WaitConditionHandle');
const cfn = plugin('AWS::CloudFormation::WaitConditionHandle');
const condition = plugin('OS::Heat::WaitCondition');

/** Each signal is its time in seconds and its body. */
async function stateAfter(signals: [number, string][], handle = native) {
  let state: Json | undefined;
  for (const [seconds, body] of signals) {
    const outcome = await handle.signal(
      contextOf(handle, {}, { state, now: seconds * 1000 }),
      parseJson(body),
    );
    state = JSON.parse(JSON.stringify(outcome.state));
  }
  return state;
}

async function waitContext(signals: [number, string][], seconds: number, count = 1, handleProperties = {}) {
  const handle = siblingOf(native, handleProperties, { name: 'handle', state: await stateAfter(signals) });
  return contextOf(
    condition,
    { handle: 'id', timeout: 60, count },
    { now: seconds * 1000, sibling: async () => handle },
  );
}

const verdict = async (...args: Parameters<typeof waitContext>) =>
  condition.create(await waitContext(...args));
const FAILURE = '{"status": "FAILURE", "reason": "disk is full"}';

describe('a handle', () => {
  test('overwrites a repeated ID, and gives a signal with none the next free number', async () => {
    const bodies = ['{"id": 2, "data": "a"}', 'null', '{"id": "2", "data": "b"}', '{}'];
    const context = await waitContext(
      bodies.map((body) => [0, body]),
      0,
    );
    expect(await condition.attribute(context, 'data')).toBe('{"2": "b", "3": null, "4": null}');
  });

  test('keeps IDs and data exactly, in the order that they came', async () => {
    const state = await stateAfter([
      [0, '{"id": "__proto__", "data": {"2": 1.0, "1": 12345678901234567890}}'],
      [0, '{"id": "1", "reason": "up"}'],
    ]);
    expect(jsonText(native.metadata({ ...contextOf(native, {}, { state }), reveal: true }))).toBe(
      '{"__proto__":{"status":"SUCCESS","reason":"Signal 1 received","data":{"2":1.0,"1":12345678901234567890}},' +
        '"1":{"status":"SUCCESS","reason":"up","data":null}}',
    );
  });

  test.each([
    ['[1]', 'JSON object', native],
    ['{"status": "success"}', 'SUCCESS or FAILURE', native],
    ['{"id": {}}', 'ID must be text', native],
    ['{"Status": "SUCCESS"}', 'no UniqueId', cfn],
  ])('refuses %s', async (body, message, handle) => {
    await expect(stateAfter([[0, body]], handle)).rejects.toThrow(message);
  });

  test('refuses to grow without bound', async () => {
    const big: [number, string] = [0, JSON.stringify({ data: 'x'.repeat(600_000) })];
    await expect(stateAfter([big, big])).rejects.toThrow('past the limit');
  });

  test.each(['http://127.0.0.1:8004/v1/signal/a-b_c', "http://[::1]/a b?x=$(echo y)&z='`echo w`'"])(
    'curl_cli gives curl the URL %s as one word',
    async (signalUrl) => {
      const command = (await native.attribute(contextOf(native, {}, { signalUrl }), 'curl_cli')) as string;
      const script = `curl() { printf '%s\\n' "$@"; }; ${command} --data-binary '{"id": 1}'`;
      const words = execFileSync('sh', ['-c', script], { encoding: 'utf8' }).trimEnd().split('\n');
      expect(words.slice(-3)).toEqual([signalUrl, '--data-binary', '{"id": 1}']);
    },
  );
});

describe('a wait condition', () => {
  test('shows what it waits for, the signals so far and its deadline', async () => {
    expect(await verdict([[1, '{"reason": "web is up"}']], 10, 2)).toMatchObject({
      done: false,
      seconds: 50,
      deadline: 60_000,
      reason: 'Waiting for signals to "handle": 1 of 2 received - web is up',
    });
  });

  test('goes by when signals arrived, however late it looks', async () => {
    expect(await verdict([[59, '{}']], 600)).toEqual({ done: true });
    expect(
      await verdict(
        [
          [59, '{"id": "a"}'],
          [70, '{"id": "a"}'],
        ],
        600,
      ),
    ).toEqual({ done: true });
    expect(
      await verdict(
        [
          [1, '{}'],
          [2, FAILURE],
        ],
        600,
      ),
    ).toEqual({ done: true });
    await expect(verdict([[61, '{}']], 600)).rejects.toThrow('0 of 1 received');
    await expect(
      verdict(
        [
          [1, FAILURE],
          [2, '{}'],
        ],
        600,
      ),
    ).rejects.toThrow('disk is full');
  });

  test('fails on any failure that came before it began', async () => {
    await expect(
      verdict(
        [
          [-2, '{}'],
          [-1, FAILURE],
        ],
        0,
      ),
    ).rejects.toThrow('disk is full');
  });

  test("does not take a failure in CloudFormation's spelling for a success", async () => {
    await expect(verdict([[1, '{"Status": "FAILURE", "Reason": "no"}']], 2)).rejects.toThrow('Failure: no');
  });

  test('does not wait for a NO_SIGNAL handle', async () => {
    expect(await verdict([], 0, 1, { signal_transport: 'NO_SIGNAL' })).toEqual({ done: true });
  });

  test('names a resource that is not a handle', async () => {
    const sibling = async () => siblingOf(plugin('OS::Heat::None'), {}, { name: 'impostor' });
    const context = contextOf(condition, { handle: 'id', timeout: 5 }, { sibling });
    await expect(condition.create(context)).rejects.toThrow('"impostor" is not a wait condition handle');
  });
});
