import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { LmdbTable } from '../../infra/local/lmdb-table.ts';
import { DynamoTable } from '../../shared/adapters/dynamo-table.ts';
import { MemoryTable } from '../../shared/adapters/memory.ts';
import { TableLimitError } from '../../shared/adapters/table-limits.ts';
import { startDynalite } from '../support/dynalite.ts';
import { allItems } from '../../shared/store/items.ts';
import { scratchPaths } from './scratch.ts';

const freshPath = scratchPaths();
const dynamo = await startDynalite();
const tables = {
  memory: new MemoryTable(),
  lmdb: new LmdbTable(freshPath()),
  dynamo: new DynamoTable(dynamo.client, dynamo.tableName),
};
afterAll(() => Promise.all([dynamo.stop(), tables.lmdb.close()]));

const item = (pk, sk, more = {}) => ({ pk, sk, revision: 'r', body: 'b', ...more });

test('every table gives the same answers to the same calls', async () => {
  const sk = fc.constantFrom(
    '',
    'a',
    'ab',
    'a\0',
    'aé',
    'a😀',
    'b',
    '\uffee',
    '😀',
    '\ud800',
    'k'.repeat(1024),
    'é'.repeat(513),
  );
  const pk = fc.constantFrom('p', 'p', 'p', 'pa', 'p'.repeat(945), 'p'.repeat(2043), 'p'.repeat(2044));
  const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
  const revision = fc.constantFrom('1', '2');
  const expected = maybe(fc.record({ revision: fc.option(revision, { freq: 2 }) }));
  const body = fc.constantFrom(0, 1, 400_000, 400_000, 409_600).map((size) => 'x'.repeat(size));
  const put = fc.tuple(
    fc.constant('put'),
    fc.record({ pk, sk, revision, body, expiresAt: maybe(fc.nat()) }),
    expected,
  );
  const setKey = fc.record({ pk: fc.constant('set'), sk: fc.constantFrom('a', 'é') });
  const query = fc.record({
    pk,
    prefix: maybe(sk),
    after: maybe(sk),
    descending: fc.boolean(),
    limit: maybe(fc.nat(3)),
  });
  const call = fc.oneof(
    { arbitrary: put, weight: 4 },
    { arbitrary: fc.tuple(fc.constant('query'), query), weight: 4 },
    fc.tuple(fc.constant('get'), fc.record({ pk, sk })),
    fc.tuple(fc.constant('delete'), fc.oneof(fc.record({ pk, sk }), setKey), expected),
    fc.tuple(fc.constant('addToSet'), setKey, sk, fc.nat()),
  );
  const brief = (answer) => JSON.stringify(answer, (key, value) => (key === 'body' ? value.length : value));
  let run = 10_000;
  const property = fc.asyncProperty(fc.array(call, { minLength: 60, maxLength: 60 }), async (calls) => {
    run++;
    for (const [method, first, ...rest] of calls) {
      const [memory, ...others] = await Promise.all(
        Object.values(tables).map((table) =>
          table[method]({ ...first, pk: first.pk + run }, ...rest).then(brief, String),
        ),
      );
      expect(others, `${method} ${brief(first)}`).toEqual([memory, memory]);
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 20, endOnFailure: true });
});

describe.each(Object.keys(tables))('%s', (name) => {
  const table = tables[name];

  test.each([false, true])('pages end at 1 MB, in UTF-8 order (descending: %s)', async (descending) => {
    const keys = ['Z', 'a', 'é', '\uffee', '😀'];
    for (const sk of keys) await table.put(item('pages', sk, { body: 'x'.repeat(400_000) }));
    const pages = [];
    let after;
    do {
      const page = await table.query({ pk: 'pages', after, descending });
      pages.push(page.items.map(({ sk }) => sk));
      after = page.next;
    } while (after);
    expect(pages.map((page) => page.length)).toEqual([2, 2, 1]);
    expect(pages.flat()).toEqual(descending ? keys.toReversed() : keys);
  });

  test('racing writers have one winner, and racing additions each see their own size', async () => {
    const racers = Array.from({ length: 20 }, (_, index) => index + 1);
    let revision = null;
    for (const round of ['create', 'replace']) {
      const wins = await Promise.all(
        racers.map((racer) => table.put(item('race', 'k', { revision: round + racer }), { revision })),
      );
      expect(wins.filter(Boolean)).toHaveLength(1);
      ({ revision } = await table.get({ pk: 'race', sk: 'k' }));
      expect(revision).toBe(round + racers[wins.indexOf(true)]);
    }
    const sizes = await Promise.all(
      racers.map((racer) => table.addToSet({ pk: 'sets', sk: 'k' }, `${racer}`, 1)),
    );
    expect(sizes.sort((a, b) => a - b)).toEqual(racers);
  });

  test('items and sets end at 400 KB', async () => {
    expect(await table.put(item('l', 'k', { body: 'x'.repeat(409_581) }))).toBe(true);
    await expect(table.put(item('l', 'k', { body: 'é'.repeat(204_791) }))).rejects.toThrow(TableLimitError);
    const add = (letter) => table.addToSet({ pk: 'sets', sk: 'big' }, letter.repeat(300_000), 1);
    await add('a');
    await expect(add('b')).rejects.toThrow(TableLimitError);
    expect(await add('a')).toBe(1);
  });
});

test('DynamoTable knows its own write after a lost reply', async () => {
  let lose = false;
  const loseReply = (next) => async (args) => {
    const losing = lose;
    lose = false;
    if (!losing) return next(args);
    await next(args).catch(() => undefined);
    throw Object.assign(new Error('reply lost'), { code: 'ECONNRESET' });
  };
  dynamo.client.middlewareStack.add(loseReply, { step: 'finalizeRequest', priority: 'low' });
  const retried = (method, ...args) => {
    lose = true;
    return tables.dynamo[method](...args);
  };
  expect(await retried('put', item('lost', 'k'), { revision: null })).toBe(true);
  expect(await retried('put', item('lost', 'k', { revision: 'rival' }), { revision: null })).toBe(false);
  expect(await retried('delete', item('lost', 'k'), { revision: 'r' })).toBe(true);
});

test('LmdbTable drops only what has expired, and finishes writes on close', async () => {
  const path = freshPath();
  const table = new LmdbTable(path);
  for (const [sk, expiresAt] of [['old', 5], ['renewed', 5], ['young', 50], ['zlasting']])
    await table.put(item('p', sk, { expiresAt }));
  await table.addToSet({ pk: 's', sk: 'k' }, 'm', 5);
  const [, dropped] = await Promise.all([table.put(item('p', 'renewed')), table.dropExpired(10)]);
  await Promise.all([table.put(item('p', 'last')), table.close()]);
  const reopened = new LmdbTable(path);
  const { items } = await reopened.query({ pk: 'p' });
  await reopened.close();
  expect([dropped, items.map(({ sk }) => sk)]).toEqual([2, ['last', 'renewed', 'young', 'zlasting']]);
  expect(['.', ...readdirSync(path)].map((file) => statSync(join(path, file)).mode & 0o077)).toEqual([
    0, 0, 0,
  ]);
});

/** Runs `body` in a process of its own, with `table` and `put(sk, body)`. */
function withTableApart(path: string, body: string, shell = '') {
  const contents = `
    import { LmdbTable } from '../../infra/local/lmdb-table.ts';
    const table = new LmdbTable(process.argv[2]);
    const put = (sk, body = '') => table.put({ pk: 'p', sk, revision: 'r', body });
    (async () => { ${body} })();`;
  const outfile = `${freshPath()}.cjs`;
  const lmdb = createRequire(import.meta.url).resolve('lmdb');
  const stdin = { contents, resolveDir: dirname(fileURLToPath(import.meta.url)) };
  buildSync({
    stdin,
    outfile,
    bundle: true,
    logOverride: { 'empty-import-meta': 'silent' },
    platform: 'node',
    alias: { lmdb },
    external: [lmdb],
  });
  return spawnSync('sh', ['-c', `${shell} exec "$@"`, 'sh', process.execPath, outfile, path], {
    encoding: 'utf8',
  });
}

async function keysAt(path: string) {
  const table = new LmdbTable(path);
  const items = await allItems(table, { pk: 'p' });
  await table.close();
  return items.map(({ sk }) => sk);
}

test('LmdbTable keeps flushed writes through kill -9, and no later one without those before it', async () => {
  const path = freshPath();
  const { signal } = withTableApart(
    path,
    `for (let n = 0; n < 5000; n++) {
      await put(String(n).padStart(4, '0'), 'x'.repeat(300));
      if (n === 49) await table.flush();
      if (n % 7 === 0) await new Promise(setImmediate);
      if (n > 49 && n % 100 === 0) void table.flush();
    }
    process.kill(process.pid, 'SIGKILL');`,
  );
  expect(signal).toBe('SIGKILL');
  const keys = await keysAt(path);
  expect(keys.length).toBeGreaterThanOrEqual(50);
  expect(keys.map(Number)).toEqual(keys.map((_, index) => index));
});

test('LmdbTable reports a commit that the disk refuses, and keeps its writes for the next', async () => {
  const path = freshPath();
  const { stdout, status } = withTableApart(
    path,
    `await put('small');
    await put('large', 'x'.repeat(390_000));
    console.log(await table.flush().then(() => 'stored', (error) => error.message));
    await table.delete({ pk: 'p', sk: 'large' });
    await table.close();`,
    'ulimit -f 300;',
  );
  expect(stdout).toMatch(/^EFBIG/);
  expect(status).toBe(0);
  expect(await keysAt(path)).toEqual(['small']);
});

test('LmdbTable answers with the latest, whatever was read before', async () => {
  const table = new LmdbTable(freshPath());
  const bodyOf = async (sk) => (await table.get({ pk: 'p', sk }))?.body;
  const commitTwice = async () => {
    for (const sk of ['x', 'y']) await table.put(item('q', sk)).then(() => table.flush());
  };
  await table.put(item('p', 'old', { body: 'old', expiresAt: 5 }));
  await table.put(item('p', 'kept', { body: 'é'.repeat(100_000) }));
  await commitTwice();
  expect([await bodyOf('new'), await bodyOf('kept')]).toEqual([undefined, 'é'.repeat(100_000)]);
  await table.put(item('p', 'new', { body: 'new' }));
  await table.delete({ pk: 'p', sk: 'kept' });
  await commitTwice();
  expect([await bodyOf('new'), await bodyOf('kept'), await bodyOf('old')]).toEqual(['new', undefined, 'old']);
  await table.dropExpired(10);
  expect(await bodyOf('old')).toBeUndefined();
  await table.close();
});

test('LmdbTable gives back every body from the disk, however much it looks like base64', async () => {
  const bytes = fc.uint8Array({ maxLength: 12 }).map((some) => Buffer.from(some).toString('base64'));
  const piece = fc.oneof(bytes, fc.constantFrom('=', '-', '_', ' ', '\n', 'A', 'AB==', 'ÿ', '😀', ':', '2:'));
  const body = fc.tuple(
    fc.constantFrom('', '2:', '2:', '2:1700000000000:'),
    fc.array(piece, { maxLength: 3 }),
  );
  const bodies = fc.sample(body, { seed: 1, numRuns: 1000 }).map(([start, rest]) => start + rest.join(''));
  const path = freshPath();
  const table = new LmdbTable(path);
  for (const [index, text] of bodies.entries()) await table.put(item('p', `${1000 + index}`, { body: text }));
  await table.close();
  const reopened = new LmdbTable(path);
  const items = await allItems(reopened, { pk: 'p' });
  await reopened.close();
  expect(items.map((one) => one.body)).toEqual(bodies);
});

test('LmdbTable does not double its file to delete many items', async () => {
  const path = freshPath();
  const table = new LmdbTable(path);
  const keys = Array.from({ length: 30_000 }, (_, index) => ({ pk: 'p', sk: `${100_000 + index}` }));
  for (const key of keys) await table.put(item(key.pk, key.sk, { body: 'x'.repeat(1900) }));
  await table.flush();
  const before = statSync(join(path, 'data.mdb')).size;
  for (const key of keys) await table.delete(key);
  await table.close();
  expect(statSync(join(path, 'data.mdb')).size / before).toBeLessThan(1.5);
});
