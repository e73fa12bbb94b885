// A cloud that a plugin brings.
import { connectClouds, type CloudPlugin, type Plugin } from 'calor-engine';
import { expect, test } from 'vitest';
import { MemoryObjects, MemoryTable } from '../../shared/adapters/memory.ts';
import { hot, outputs, request, world } from '../engine/world.ts';

function second() {
  const calls: string[] = [];
  const errors: object[] = [];
  const cloud: CloudPlugin = {
    name: 'second',
    defaults: { region: 'nowhere', account: 'nobody' },
    zones: (region) => [`${region}-1`],
    connect: ({ region = 'east', account = 'ours' }) => ({
      region,
      account,
      isLocal: () => true,
      access: (_project, where) => ({ call: (what) => calls.push(`${what} in ${where}`), where }),
    }),
    classify: (error) => ({ busy: 'retry', missing: 'gone', fixed: 'replace' })[error.second],
    lookups: {
      vault: {
        noun: 'The vault entry',
        isSecret: true,
        read: async ({ name }, access) => ({ value: `${name} of ${access('east').where}` }),
      },
    },
    makeUp: ({ name }) => ({ value: `some ${name}` }),
  };
  const act = (verb) => (context) => {
    if (errors.length > 0) throw Object.assign(new Error('no'), errors.shift());
    context.second.call(verb);
    return { done: true, attributes: { value: context.properties.string('value') ?? null } };
  };
  const box = {
    properties: { value: { type: 'string', update: 'in-place' } },
    attributes: { value: {} },
    metadata: () => (calls.push('metadata'), new Map()),
    signal: () => (calls.push('signal'), { reason: '' }),
    ...Object.fromEntries(['create', 'update', 'delete', 'read'].map((verb) => [verb, act(verb)])),
  };
  const plugin: Plugin = {
    name: 'second',
    clouds: [cloud],
    resources: [
      { ...box, type: 'Second::Box', needsCloud: 'second' },
      { ...box, type: 'Second::Unmarked' },
      { ...box, type: 'Second::Liar', simulatesItself: true },
      { ...box, type: 'Third::Box', needsCloud: 'third' },
    ],
    functions: [
      { names: ['zones'], result: ({ stack }) => stack.location.clouds.get('second').availabilityZones },
      {
        names: ['vault'],
        looksUp: true,
        result: (call) =>
          call.stack.lookUp({ kind: 'vault', name: call.evaluate(), region: 'east' }, call.at)?.value ?? '',
      },
    ],
  };
  const storage = { table: new MemoryTable(), objects: new MemoryObjects() };
  const settings = { plugins: [plugin] };
  const host = async (options?: object) =>
    world({
      ...storage,
      settings,
      clouds: await connectClouds(settings, new Map(options && [['second', options]])),
    });
  return { calls, errors, host };
}

const one = (type = 'Second::Box', value: unknown = 'a') =>
  hot(
    { box: { type, properties: { value } } },
    outputs({ value: { get_attr: ['box', 'value'] }, zones: { zones: null } }),
  );

test('a stack stays in its region, and refuses a host with no connection or another account', async () => {
  const { calls, host } = second();
  await (await host({ region: 'west' })).create(one());
  await expect((await host()).remove()).rejects.toThrow('Pass --cloud second');
  await expect((await host({ account: 'theirs' })).remove()).rejects.toThrow(
    'these credentials are of theirs',
  );
  const moved = await host({ region: 'east' });
  await moved.update(
    hot({ box: { type: 'Second::Box' }, more: { type: 'Second::Box' } }, outputs({ zones: { zones: null } })),
  );
  expect(await moved.outputs()).toEqual({ zones: ['west-1'] });
  expect(calls.sort()).toEqual(['create in west', 'create in west', 'update in west']);
});

test('a type is refused without its cloud, and a cloud without its plugin', async () => {
  const { host } = second();
  await expect((await host()).create(one())).rejects.toThrow('Pass --cloud second');
  await expect((await host({})).create(one('Third::Box'))).rejects.toThrow(
    'the cloud "third", which no plugin provides',
  );
  await expect(connectClouds({}, new Map([['second', {}]]))).rejects.toThrow('The clouds are: aws');
  await expect(host({ account: 1 })).rejects.toThrow('The cloud "second" cannot be used');
});

test('it says which errors to retry, and which mean that a resource is gone or must be replaced', async () => {
  const { calls, errors, host } = second();
  const w = await host({});
  errors.push({ second: 'busy' }, { second: 'busy' });
  expect(await w.create(one())).toBe('CREATE_COMPLETE');
  errors.push({ second: 'fixed' });
  expect(await w.update(one(undefined, 'b'))).toBe('UPDATE_COMPLETE');
  expect(calls).toEqual(['create in east', 'create in east', 'delete in east']);
  errors.push({ second: 'missing' });
  await (await w.stack()).check();
  expect(await w.settle()).toBe('CHECK_FAILED');
  expect((await (await w.stack()).plan(request(one(undefined, 'b')))).resources).toMatchObject([
    { change: 'replace' },
  ]);
});

test('its lookups are read, or made up, and are as secret as it says', async () => {
  const w = await second().host({});
  const text = one(undefined, { vault: 'key' });
  await w.create(text);
  expect(await (await w.stack()).outputs('value')).toMatchObject([{ value: 'key of east', secret: true }]);
  await w.create(text, { simulate: true }, 'pretend');
  expect(await (await w.stack('pretend')).properties('box', { reveal: true })).toEqual(
    new Map([['value', 'some key']]),
  );
});

test.each(['Second::Box', 'Second::Unmarked'])('no action of %s runs in a simulated stack', async (type) => {
  const { calls, host } = second();
  const w = await host({});
  expect(await w.create(one(type), { simulate: true })).toBe('CREATE_COMPLETE');
  expect(await w.update(one(type, 'b'))).toBe('UPDATE_COMPLETE');
  await (await w.stack()).metadata('box');
  await (await w.stack()).signal('box', null);
  await (await w.stack()).check();
  expect([await w.settle(), await w.remove(), calls]).toEqual(['CHECK_COMPLETE', 'DELETE_COMPLETE', []]);
});

test('a type that simulates itself cannot reach a cloud from a simulated stack', async () => {
  const { calls, host } = second();
  const w = await host({});
  expect(await w.create(one('Second::Liar'), { simulate: true })).toBe('CREATE_FAILED');
  expect([await w.reason(), calls]).toEqual([expect.stringContaining('cannot reach the cloud "second"'), []]);
});

test('the archive of a simulated stack is adopted as a simulated one', async () => {
  const { calls, host } = second();
  const w = await host({});
  await w.create(one(), { simulate: true });
  const adopt = await (await w.stack()).abandon();
  await w.settle();
  await expect(w.project.create('real', { adopt, simulate: false })).rejects.toThrow('simulated stack');
  expect([await w.create(undefined, { adopt }), await w.remove(), calls]).toEqual([
    'ADOPT_COMPLETE',
    'DELETE_COMPLETE',
    [],
  ]);
});

test("a cloud's mistakes harm only what uses it", async () => {
  const broken = (more: object) => ({
    name: 'broken',
    clouds: [{ name: 'broken', defaults: { region: 'r', account: 'a' }, connect() {}, ...more }],
  });
  const offline = () => {
    throw new Error('no');
  };
  const w = world({ settings: { plugins: [broken({ offline })] } });
  expect(await w.create(hot({ a: { type: 'OS::Heat::None' } }))).toBe('CREATE_COMPLETE');
  expect(() => world({ settings: { plugins: [broken({ name: 'state' })] } })).toThrow(
    'cannot be called "state"',
  );
});

test('a connection and a lookup may keep state, and every method gets the access as it was given', async () => {
  const seen = new Map<string, unknown>();
  const [stale, fresh] = [() => 'stale', () => 'fresh'];
  const unready = {
    get session(): never {
      throw new Error('not opened yet');
    },
  };
  const connection = Object.assign(Object.create(unready), {
    region: 'east',
    account: 'ours',
    access: () => stale,
  });
  const vault = Object.assign(Object.create(unready), {
    noun: 'The entry',
    read: async (_lookup, access) => (seen.set('read', access('east')), { value: 'x' }),
  });
  const plugin: Plugin = {
    name: 'second',
    clouds: [
      {
        name: 'second',
        connect: () => connection,
        lookups: { vault },
        review: async (_review, access) => void seen.set('review', access),
      },
    ],
    resources: [
      {
        type: 'Second::Box',
        needsCloud: 'second',
        properties: { value: { type: 'string' } },
        attributes: {},
        create: (context) => (seen.set('create', context.second), { done: true }),
      },
    ],
    functions: [
      {
        names: ['vault'],
        looksUp: true,
        result: (call) =>
          call.stack.lookUp({ kind: 'vault', name: 'a', region: 'east' }, call.at)?.value ?? '',
      },
    ],
  };
  const settings = { plugins: [plugin] };
  const it = world({ settings, clouds: await connectClouds(settings, new Map([['second', {}]])) });
  connection.access = () => fresh;
  expect(await it.create(hot({ box: { type: 'Second::Box', properties: { value: { vault: 'a' } } } }))).toBe(
    'CREATE_COMPLETE',
  );
  expect(Object.fromEntries(seen)).toEqual({ read: fresh, review: fresh, create: fresh });
});
