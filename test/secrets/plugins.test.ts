// Secrets that reach a plugin's own words and schemas, and marks that arrive late.
import { toJs, type Plugin } from 'calor-engine';
import { expect, test } from 'vitest';
import { up } from '../engine/approving.ts';
import { hot, outputs, request, thing, world } from '../engine/world.ts';

const [SECRET, MASK] = ['swordfish', '******'];
const parameters = (hidden: boolean) => ({ parameters: { pw: { type: 'string', hidden } } });
const given = { parameters: { pw: SECRET } };
const secret = { type: 'string', secret: true } as const;

const plugin: Plugin = {
  name: 'talkative',
  functions: [
    {
      names: ['complain'],
      result(call) {
        throw call.error(`${String(call.evaluate() as string)} is no good`);
      },
    },
  ],
  resources: [
    {
      type: 'Talkative::Login',
      properties: {
        user: { type: 'map', schema: { name: { type: 'string' }, key: secret } },
        keys: { type: 'list', items: secret },
        pin: { ...secret, default: SECRET },
      },
      attributes: { token: secret },
      create: () => ({ done: true, attributes: { token: 'generated' } }),
      read() {
        throw new Error('cannot log in with generated');
      },
    },
  ],
};

test("a function's own error does not repeat what it read", async () => {
  const w = world({ settings: { plugins: [plugin] } });
  const random = {
    type: 'OS::Heat::RandomString',
    properties: { length: 8, character_sequences: [{ sequence: 'z' }] },
  };
  await w.create(
    hot({
      random,
      a: { type: 'OS::Heat::Value', properties: { value: { complain: { get_resource: 'random' } } } },
    }),
  );
  expect(await w.reason()).toContain(`complain: ${MASK} is no good`);
});

test('a schema can declare a secret at any depth, and an error does not repeat a secret attribute', async () => {
  const w = world({ settings: { plugins: [plugin] } });
  await w.create(
    hot({
      a: { type: 'Talkative::Login', properties: { user: { name: 'me', key: SECRET }, keys: [SECRET] } },
    }),
  );
  expect(toJs(await (await w.stack()).properties('a'))).toEqual({
    user: { name: 'me', key: MASK },
    keys: [MASK],
    pin: MASK,
  });
  await (await w.stack()).check();
  await w.settle();
  expect(await w.reason()).toContain(`cannot log in with ${MASK}`);
});

test.each(['approved', 'not approved'])(
  'hiding a parameter reaches all that reads it in one update, %s',
  async (how) => {
    const w = world();
    const value = (from: object) => ({ type: 'OS::Heat::Value', properties: { value: from } });
    const text = (hidden: boolean) =>
      hot(
        {
          a: value({ get_param: 'pw' }),
          b: value({ get_attr: ['a', 'value'] }),
          c: thing({ value: { get_attr: ['b', 'value'] } }),
        },
        { ...parameters(hidden), ...outputs({ c: { get_attr: ['c', 'value'] } }) },
      );
    await w.create(text(false), given);
    w.calls();
    expect(await (how === 'approved' ? up(w, text(true), given) : w.update(text(true), given))).toBe(
      'UPDATE_COMPLETE',
    );
    expect(await (await w.stack()).outputs('c', { reveal: false })).toMatchObject([{ value: MASK }]);
    expect(w.calls()).toEqual([]);
    expect(
      new Set(
        (await (await w.stack()).plan(request(text(true), given))).resources.map(({ change }) => change),
      ),
    ).toEqual(new Set(['none']));
  },
);

test('a short secret masks nothing in a script, or in the text of a stack that it is only passed to', async () => {
  const w = world();
  const template = hot({}, { ...parameters(true), ...outputs({ address: '127.0.0.1' }) });
  const inner = {
    type: 'OS::Heat::Stack',
    properties: { template, parameters: { pw: { get_param: 'pw' } } },
  };
  const text = hot(
    { inner, a: thing({ value: { get_file: 'run.sh' } }) },
    { ...parameters(true), ...outputs({ address: { get_attr: ['inner', 'outputs', 'address'] } }) },
  );
  await w.create(text, { parameters: { pw: '1' }, files: { 'run.sh': 'exit 1' } });
  expect((await (await w.stack()).files()).get('run.sh')).toBe('exit 1');
  expect(await (await w.stack()).outputs('address')).toMatchObject([{ value: '127.0.0.1', secret: false }]);
});
