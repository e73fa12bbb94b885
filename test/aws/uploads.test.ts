import { strToU8, zipSync } from 'fflate';
import { expect, onTestFinished, test, vi } from 'vitest';
import { resultKey, targetOf, Uploads } from '../../lambdas/inbox/uploads.ts';
import { LIMITS } from '../../shared/values/limits.ts';
import { memoryHost } from '../support/host.ts';

const HOT = 'heat_template_version: 2021-04-16\n';
const saying = (word) => `${HOT}outputs: {word: {value: ${word}}}`;
const zip = (files) =>
  zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, strToU8(text)])));

function setUp() {
  const { engine, stop } = memoryHost();
  onTestFinished(stop);
  const objects = new Map();
  const inbox = {
    read: async (key, version) => objects.get(version ?? key),
    write: async (key, text) => void objects.set(key, text),
    list: async (project) =>
      [...objects.keys()].flatMap((key) => new RegExp(`^${project}/([^/]+)$`).exec(key)?.[1] ?? []),
  };
  const uploads = new Uploads(engine, inbox);
  let count = 0xd;
  const put = (key, content) => {
    const sequencer = (++count).toString(16);
    for (const name of [key, sequencer]) objects.set(name, Buffer.from(content));
    return { key, sequencer, version: sequencer, at: count };
  };
  const result = (key) =>
    vi.waitFor(async () => {
      await uploads.report(targetOf(key));
      const written = JSON.parse(objects.get(resultKey(key)));
      if (written.state === 'running') throw new Error('It is still running');
      return written;
    }, 30_000);
  const deploy = async (key, content) => (await uploads.arrive(put(key, content)), result(key));
  const stack = () => engine.project('p').stack('s');
  const word = async () => (await (await stack()).outputs())[0].value;
  return { inbox, uploads, put, result, deploy, stack, word };
}

test('only PROJECT/STACK with a known ending deploys, so no result can', () => {
  expect(targetOf('p/a.b.yml')).toEqual({ project: 'p', stack: 'a.b' });
  const others = [
    's.yaml',
    'p/lib/s.yaml',
    'p/_s.yaml',
    'p/.s.yaml',
    'p/s.txt',
    '_results/s.yaml',
    resultKey('p/s.yaml'),
  ];
  expect(others.filter(targetOf)).toEqual([]);
});

test.each([
  [0, 1, 2],
  [2, 1, 0],
  [1, 2, 0],
])('the newest upload wins, when events %i, %i and %i come at once and twice', async (...order) => {
  const { uploads, put, result, word } = setUp();
  const events = ['first', 'second', 'third'].map((text) => put('p/s.yaml', saying(text)));
  await Promise.all([...order, ...order].map((index) => uploads.arrive(events[index])));
  expect(await result('p/s.yaml')).toMatchObject({ state: 'succeeded', version: events[2].version });
  expect(await word()).toBe('third');
});

test('uploads under two keys of one stack are ordered by their times', async () => {
  const { uploads, put, deploy, word } = setUp();
  const late = put('p/s.yaml', saying('older'));
  await deploy('p/s.json', saying('newer'));
  await uploads.arrive({ ...late, sequencer: 'ffff' });
  expect(await word()).toBe('newer');
});

test('an upload that met a fault is taken when its event comes again', async () => {
  const { inbox, uploads, put, result } = setUp();
  const event = put('p/s.yaml', saying('again'));
  vi.spyOn(inbox, 'read').mockRejectedValueOnce(new Error('S3 is down'));
  await expect(uploads.arrive(event)).rejects.toThrow('S3 is down');
  await uploads.arrive(event);
  expect(await result('p/s.yaml')).toMatchObject({ stackStatus: 'CREATE_COMPLETE' });
});

test("a manifest gives environments, parameters and settings, and a stack's failure is the result", async () => {
  const { put, deploy, stack } = setUp();
  put(
    'p/app/top.yaml',
    `${HOT}parameters: {fail: {type: boolean}}\nresources: {r: {type: My::R, properties: {fail: {get_param: fail}}}}`,
  );
  put('p/app/env.yaml', 'resource_registry: {My::R: OS::Heat::TestResource}');
  const manifest =
    '{template: app/top.yaml, environments: [app/env.yaml], parameters: {fail: true}, tags: [a], disable_rollback: false}';
  expect(await deploy('p/s.yaml', manifest)).toMatchObject({
    state: 'failed',
    stackStatus: 'ROLLBACK_COMPLETE',
    failure: { code: 'action-failed', path: ['r'], at: { file: 'app/top.yaml', line: 3 } },
  });
  expect((await stack()).view.tags).toEqual(['a']);
});

test('an upload that would destroy something is held, until a manifest applies its plan', async () => {
  const { deploy, stack } = setUp();
  const keys = (salt, ...names) =>
    `${HOT}resources: {${names.map((name) => `${name}: {type: OS::Heat::RandomString, properties: {salt: ${salt}}}`).join()}}`;
  const ids = async () =>
    (await (await (await stack()).reload()).resources()).map(({ physicalId }) => physicalId);
  await deploy('p/s.yaml', keys('x', 'a', 'b'));
  const before = await ids();
  const { state, message, destroys, planId } = await deploy('p/s.yaml', keys('y', 'a'));
  expect([state, destroys]).toEqual(['refused', ['a will be replaced', 'b will be deleted']]);
  expect(message).toContain(`"calor apply ${planId}", or upload a manifest with only "apply: ${planId}"`);

  const applied = (key) => deploy(key, `apply: "${planId}"`);
  expect((await applied('p/other.yaml')).message).toContain('That plan is of the stack "s"');
  expect((await applied('q/s.yaml')).message).toContain('could not be found');
  expect(await ids()).toEqual(before);
  expect(await applied('p/s.yaml')).toMatchObject({ state: 'succeeded', stackStatus: 'UPDATE_COMPLETE' });
  const after = await ids();
  expect([after.length, before.includes(after[0])]).toEqual([1, false]);
  expect(await applied('p/s.yaml')).toMatchObject({
    state: 'refused',
    message: expect.stringContaining('changed since'),
  });
});

test('a new stack whose plan has a refusal is not started', async () => {
  const { deploy, stack } = setUp();
  const resources = `resources:
  n: {type: OS::Heat::Value, properties: {value: 0}}
  r: {type: OS::Heat::RandomString, properties: {length: {get_attr: [n, value]}}}`;
  expect(await deploy('p/s.yaml', HOT + resources)).toMatchObject({
    state: 'refused',
    message: expect.stringContaining('r would be refused'),
  });
  await expect(stack()).rejects.toThrow('could not be found');
});

test.each([
  ['a template', { 'p/app.yaml': `${HOT}resources: {r: {type: s.yaml}}` }, 'app.yaml'],
  ['a manifest', { 'p/app.yaml': 'template: ./s.yaml' }, 'app.yaml'],
  [
    "a manifest's environment",
    {
      'p/app.yaml': '{template: t/t.yaml, environments: [t/e.yaml]}',
      'p/t/e.yaml': 'resource_registry: {A::B: ../s.yaml}',
    },
    't/e.yaml',
  ],
])('a template that %s names is not a stack', async (_what, others, user) => {
  const { put, deploy, stack } = setUp();
  for (const [key, text] of Object.entries(others)) put(key, text);
  expect(await deploy('p/s.yaml', saying('part'))).toMatchObject({
    state: 'refused',
    message: expect.stringContaining(`s.yaml is used by ${user}`),
  });
  await expect(stack()).rejects.toThrow('could not be found');
});

test('a zip may hold one folder, a manifest and odd names', async () => {
  const { deploy, word } = setUp();
  const files = {
    'x/calor.yaml': 'template: top.yaml',
    'x/top.yaml': saying('{get_file: "d/é 1"}'),
    'x/d/é 1': 'inside',
  };
  await deploy('p/s.zip', zip({ ...files, '__MACOSX/x/._top.yaml': '' }));
  expect(await word()).toBe('inside');
});

test.each([
  ['p/s.yaml', saying('{get_file: ../q/secret}'), "outside the upload's folder"],
  ['p/s.yaml', 'template: /q/secret', "outside the upload's folder"],
  ['p/s.yaml', 'template: absent.yaml', 'which is not there'],
  ['p/s.yaml', 'template: t.yaml\nparamters: {}', /s\.yaml:2:1.*paramters.*parameters/s],
  ['p/s.yaml', 'template: t.yaml\nparameters: 1', /s\.yaml:2:1.*must be a map/s],
  ['p/s.yaml', 'template: {}', 'a path or a URL'],
  ['p/s.yaml', 'apply: abc\nparameters: {}', /s\.yaml:2:1.*cannot go with "apply"/s],
  ['p/s.yaml', 'apply:', /s\.yaml:1:1.*ID of a plan/s],
  ['p/s.yaml', 'apply: abc', 'The plan "abc" could not be found'],
  ['p/s.yaml', '', 's.yaml'],
  ['p/s.yaml', Buffer.from([0xc3, 0x28]), 'not valid UTF-8'],
  ['p/s.zip', 'not a zip', 'The zip cannot be read'],
  ['p/s.zip', zip({ 'a.yaml': HOT, 'b.yaml': HOT }), 'which file to deploy'],
  [
    'p/s.zip',
    zipSync({ big: [new Uint8Array(LIMITS.bundleSize + 1), { level: 1 }] }),
    `limit of ${LIMITS.bundleSize} bytes`,
  ],
  [
    'p/s.zip',
    zip(Object.fromEntries(Array.from({ length: LIMITS.bundleFiles + 1 }, (_, n) => [n, '']))),
    'files',
  ],
])('a bad upload is refused with its cause: %#', async (key, content, cause) => {
  const { put, deploy, stack } = setUp();
  put('q/secret', HOT);
  const { state, message } = await deploy(key, content);
  expect([state, message]).toEqual(['refused', expect.stringMatching(cause)]);
  await expect(stack()).rejects.toThrow('could not be found');
});

test('thousands of mistakes still fit in an item', async () => {
  const resources = Array.from(
    { length: 3000 },
    (_, n) => `  r${n}: {type: OS::Heat::Value, ${'k'.repeat(200)}: 1}`,
  );
  const { diagnostics } = await setUp().deploy('p/s.yaml', `${HOT}resources:\n${resources.join('\n')}`);
  expect(diagnostics).toHaveLength(50);
});
