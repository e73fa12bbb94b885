import { toJs } from 'calor-engine';
import { expect, test } from 'vitest';
import { head, page, pathOf, send } from '../../shared/builtins/openstack/objects/store.ts';
import { attr, cloudWorld, os, ref } from './cloud-world.ts';
import { LAB } from './lab.ts';

const box = (properties = {}, rest = {}) => os('Swift::Container', properties, rest);

async function swiftWorld() {
  const w = await cloudWorld();
  return {
    ...w,
    names: async () =>
      ((await w.cloud.call('object-store', 'GET', '', { query: { format: 'json' } })) ?? []).map(
        ({ name }) => name,
      ),
    put: (container, object) => send(w.cloud, 'PUT', pathOf(container, object), {}, 'data'),
    objects: async (container) => (await page(w.cloud, container)).map(({ name }) => name),
  };
}

test('a container has its headers and attributes, and one with a made name is replaced by a change', async () => {
  const w = await swiftWorld();
  const meta = { 'Web-Index': 'índex ☃', n: 1 };
  const shows = { id: ref('a'), count: attr('a', 'ObjectCount'), url: attr('a', 'WebsiteURL') };
  const first = { a: box({ 'X-Container-Read': '.r:*, .rlistings', 'X-Container-Meta': meta }) };
  expect(await w.create(first, { shows })).toBe('CREATE_COMPLETE');
  const id = await w.id('a');
  expect(await w.shown('a')).toMatchObject({
    'x-container-meta-web-index': 'índex ☃',
    'x-container-meta-n': '1',
  });
  const facts = toJs(await (await w.stack()).attributes('a', ['ObjectCount', 'WebsiteURL']));
  expect(facts).toMatchObject({
    ObjectCount: '0',
    WebsiteURL: `${await w.cloud.endpoint('object-store')}/${id}`,
  });
  expect(await w.act('check')).toBe('CHECK_COMPLETE');
  expect(await w.update({ a: box({ 'X-Container-Read': '.r:*' }) })).toBe('UPDATE_COMPLETE');
  expect(await w.names()).toEqual([await w.id('a')]);
  expect(await w.id('a')).not.toBe(id);
  await w.finish();
  expect(await w.names()).toEqual([]);
});

test('a named container keeps its objects through a change and a new resource name, and is purged at the end', async () => {
  const w = await swiftWorld();
  const named = (more) => box({ name: 'a b?#%', PurgeOnDelete: true, ...more });
  await w.create({ a: named({ 'X-Container-Meta': { old: 'x' }, 'X-Container-Read': '.r:*' }) });
  await w.put('a b?#%', 'x/../y');
  expect(await w.update({ a: named({ 'X-Container-Meta': { new: 'y' } }) })).toBe('UPDATE_COMPLETE');
  const headers = Object.keys(await w.shown('a')).filter((name) => /container-(?:meta|read)/.test(name));
  expect(headers).toEqual(['x-container-meta-new']);
  await (await w.stack()).markUnhealthy('a', true);
  expect(await w.update({ a: named({}) })).toBe('UPDATE_COMPLETE');
  expect(await w.objects('a b?#%')).toEqual(['x/../y']);
  await Promise.all(Array.from({ length: LAB ? 5 : 230 }, (_, n) => w.put('a b?#%', `o${n}`)));
  await w.finish();
  expect(await w.names()).toEqual([]);
});

test('a resource that takes the place of another keeps the container', async () => {
  const w = await swiftWorld();
  await w.create({ a: box({ name: 'kept', PurgeOnDelete: true }) });
  await w.put('kept', 'one');
  expect(await w.update({ b: box({ name: 'kept', 'X-Container-Meta': { a: 'b' } }) })).toBe(
    'UPDATE_COMPLETE',
  );
  expect(await w.objects('kept')).toEqual(['one']);
});

test('a retained container comes back by external_id, and then as the stack’s own', async () => {
  const w = await swiftWorld();
  await w.create({ a: box({ name: 'kept' }, { deletion_policy: 'Retain' }) });
  expect(await w.update({ b: box({ name: 'kept' }, { external_id: 'kept' }) })).toBe('UPDATE_COMPLETE');
  expect(await w.update({ c: box({ name: 'kept' }) })).toBe('UPDATE_COMPLETE');
  expect(await w.names()).toEqual(['kept']);
  await w.finish();
  expect(await w.names()).toEqual([]);
});

test('objects that were there before are neither purged nor opened up', async () => {
  const w = await swiftWorld();
  await send(w.cloud, 'PUT', '/theirs');
  await w.put('theirs', 'one');
  expect(await w.create({ a: box({ name: 'theirs', 'X-Container-Read': '.r:*' }) })).toMatch(/who can reach/);
  expect(await w.update({ a: box({ name: 'theirs', PurgeOnDelete: true }) })).toBe('UPDATE_COMPLETE');
  expect(await w.act('delete')).toMatch(/never purged/);
  expect(await w.objects('theirs')).toEqual(['one']);
});

test("a second stack that names a container never purges the first one's objects", async () => {
  const w = await swiftWorld();
  const resources = { a: box({ name: 'shared', PurgeOnDelete: true }) };
  await w.create(resources, {}, 'first');
  await w.create(resources);
  await w.put('shared', 'one');
  for (let tries = 0; tries < 2; tries++) expect(await w.act('delete')).toMatch(/had it first/);
  expect(await w.act('delete', 'first')).toBe('DELETE_COMPLETE');
  expect(await w.objects('shared')).toEqual(['one']);
  await w.finish();
  expect(await w.names()).toEqual([]);
});

test('a stack that has let a container go does not keep it from being purged', async () => {
  const w = await swiftWorld();
  const kept = { name: 'kept', PurgeOnDelete: true };
  await w.create({ a: box(kept, { deletion_policy: 'Retain' }) }, {}, 'first');
  await w.act('delete', 'first');
  await w.cloud.delete('object-store', '/kept');
  await w.create({ a: box(kept) }, {}, 'second');
  await w.put('kept', 'one');
  const adopt = await (await w.stack('second')).abandon();
  await w.settle('second');
  expect(await w.create({ a: box(kept) }, { adopt })).toBe('ADOPT_COMPLETE');
  await w.finish();
  expect(await w.names()).toEqual([]);
});

test("an account's key is not overwritten", async () => {
  const w = await swiftWorld();
  await send(w.cloud, 'POST', '', { 'x-account-meta-temp-url-key': 'first' });
  expect(await w.create({ a: box({ 'X-Account-Meta': { 'Temp-URL-Key': 'second' } }) })).toMatch(
    /has another/,
  );
  expect(await head(w.cloud, '')).toMatchObject({ 'x-account-meta-temp-url-key': 'first' });
});

test.each([
  [{ name: 'a/b' }, /no slash/],
  [{ 'X-Container-Meta': { 'a: b': 'c' } }, /no separator/],
  [{ 'X-Container-Read': 'a\r\nX-Other: b' }, /one line/],
])('%j is refused', async (properties, message) => {
  await expect((await swiftWorld()).create({ a: box(properties) })).rejects.toThrow(message);
});
