import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { FolderObjects } from '../../infra/local/folder-objects.ts';
import { openKeyFile } from '../../infra/local/key-file.ts';
import { MemoryObjects } from '../../shared/adapters/memory.ts';
import { Ids } from '../../shared/store/ids.ts';
import { systemClock, systemRandom } from '../../shared/store/system.ts';
import { scratchPaths } from './scratch.ts';

const freshPath = scratchPaths();

describe.each([
  ['memory', new MemoryObjects()],
  ['folder', new FolderObjects(freshPath())],
])('%s objects', (_name, objects) => {
  test('are stored, listed by prefix and deleted', async () => {
    expect(await objects.list('')).toEqual([]);
    await Promise.all(
      ['a', 'a/b', 'a/b', 'a/bc/d', 'a/c', 'ab'].map((key) => objects.put(key, Uint8Array.of(0, 255))),
    );
    expect(await objects.get('a/b')).toEqual(Uint8Array.of(0, 255));
    expect(await objects.list('a/b')).toEqual(['a/b', 'a/bc/d']);
    for (const key of ['a/b', 'a/b', 'no/such']) await objects.delete(key);
    expect(await objects.get('a/b')).toBeUndefined();
    expect(await objects.list('')).toEqual(['a', 'a/bc/d', 'a/c', 'ab']);
  });

  test.each(['a/../b', 'a//b', 'a.b', 'x'.repeat(201)])('refuse the key %s', async (key) => {
    await expect(objects.put(key, new Uint8Array())).rejects.toThrow(RangeError);
    await expect(objects.list(key)).rejects.toThrow(RangeError);
  });
});

test('a key file is made once, privately, and binds a key to its stack', async () => {
  const path = freshPath();
  const [first, second, other] = await Promise.all([path, path, freshPath()].map(openKeyFile));
  const { plain, wrapped } = await first.create('s');
  expect([plain.length, statSync(path).mode & 0o777]).toEqual([32, 0o600]);
  expect(await second.unwrap('s', wrapped)).toEqual(plain);
  await expect(first.unwrap('t', wrapped)).rejects.toThrow('damaged');
  await expect(first.unwrap('s', wrapped.slice(0, 30))).rejects.toThrow('damaged');
  await expect(other.unwrap('s', wrapped)).rejects.toThrow('another master key');
});

test('a damaged key file is refused and left as it is', async () => {
  const path = freshPath();
  for (const text of ['', `calor-key-1 ${'0'.repeat(64)} 00000000`]) {
    writeFileSync(path, text);
    await expect(openKeyFile(path)).rejects.toThrow(`${path} is damaged`);
    expect(readFileSync(path, 'utf8')).toBe(text);
  }
});

test('the system clock waits, and cancels, past 2^31 ms', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const fired = [];
  systemClock.after(2 ** 32, () => fired.push('kept'));
  const cancel = systemClock.after(2 ** 32, () => fired.push('cancelled'));
  vi.advanceTimersByTime(2 ** 32 - 1);
  expect(fired).toEqual([]);
  cancel();
  vi.advanceTimersByTime(1);
  expect(fired).toEqual(['kept']);
});

test('random bytes do not repeat across refills of the pool', () => {
  expect(new Set(Array.from({ length: 1000 }, () => systemRandom(24)).map(String)).size).toBe(1000);
  expect(systemRandom(5000)).toHaveLength(5000);
});

test('moments are version 7 UUIDs that keep their order when the clock stands still or goes back', () => {
  let now = 0x0123_4567_89ab;
  const ids = new Ids({ ...systemClock, now: () => now }, systemRandom);
  const take = (count) => Array.from({ length: count }, () => ids.moment().id);
  const still = take(5000);
  now -= 1000;
  const back = take(2);
  now += 2000;
  const all = [...still, ...back, ...take(1)];
  expect([0, 4095, 4096, 5002].map((index) => all[index].slice(0, 20))).toEqual([
    '01234567-89ab-7000-8',
    '01234567-89ab-7fff-8',
    '01234567-89ac-7000-8',
    '01234567-8d93-7000-8',
  ]);
  expect([...new Set(all)].sort()).toEqual(all);
});
