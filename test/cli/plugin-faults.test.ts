// What a plugin does outside its calls cannot end the command, or reach its result.
import { expect, test } from 'vitest';
import { HOT, workspaces } from './calor.ts';

const workspace = workspaces();

function withPlugin(create: string, top = '') {
  return workspace({
    'calor.config.json': '{"plugins": ["./p.js"]}',
    'p.js': `import { execFileSync, spawn } from 'node:child_process';
import { appendFileSync, writeSync } from 'node:fs';
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
${top}
export default { name: 'p', resources: [{
  type: 'My::It', properties: {}, attributes: {},
  async create({ name }) {
    if (name === 'bad') { ${create} }
    await sleep(300);
    return { done: true, physicalId: name + '-id' };
  },
  delete: ({ physicalId }) => (appendFileSync('deleted', physicalId + '\\n'), { done: true }),
}] };`,
    't.yaml': `${HOT}resources: {bad: {type: My::It}, good: {type: My::It}}`,
  });
}

test.each([
  [
    'throws from a timer',
    "setTimeout(() => { throw new Error('lost'); });",
    'threw from a callback: lost',
    true,
  ],
  ['exits from a timer', 'setTimeout(() => process.exit(0));', 'called process.exit(0)', true],
  ['exits', 'process.exit(0);', 'called process.exit(0)', false],
  [
    'throws in place of answering',
    "await new Promise(() => setTimeout(() => { throw { message: 'lost' }; }));",
    'threw from a callback: lost',
    false,
  ],
])('a create that %s fails alone', async (_how, create, reason, hasReportedId) => {
  const here = withPlugin(create);
  expect((await here.run('up demo t.yaml')).status).toBe(1);
  expect(await here.json('resources demo')).toMatchObject([
    { resource_status: 'CREATE_FAILED', resource_status_reason: expect.stringContaining(reason) },
    { resource_status: 'CREATE_COMPLETE' },
  ]);
  await here.ok('down demo --yes');
  expect(here.read('deleted').includes('bad-id')).toBe(hasReportedId);
});

test('an exception that no action is waiting on is a warning', async () => {
  const here = withPlugin("setTimeout(() => { throw new Error('late'); }, 100); return { done: true };");
  expect((await here.ok('up demo t.yaml')).stderr).toContain(
    'warning: The plugin "p", in create of My::It, threw from a callback: late',
  );
});

test('a plugin that exits as it loads is named', async () => {
  expect(await withPlugin('', 'process.exit(0);').run('validate t.yaml')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('p.js could not be loaded: Its plugin called process.exit(0)'),
  });
});

function withCloud(exiting: string) {
  return workspace({
    'calor.config.json': '{"plugins": ["./p.js"]}',
    'p.js': `const at = (name, result) => (name === '${exiting}' ? process.exit(0) : result);
// As an RPC client does, it has every method, "then" among them.
const client = new Proxy({}, { get: (_, name) => () => String(name) });
export default { name: 'p',
  clouds: [{
    name: 'sky',
    offline: () => at('offline', client),
    lookups: { vault: { noun: 'The entry', read: async () => at('read', { value: 'v' }) } },
    connect: () => ({
      region: 'north', account: 'me',
      access: () => at('access', client),
      zones: () => at('zones', ['a']),
      lag: () => at('lag', { usualSeconds: 0, longestSeconds: 0, patienceWith: () => at('patienceWith', 0) }),
    }),
  }],
  functions: [{
    names: ['vault'], looksUp: true,
    result: (call) => {
      const answer = call.stack.lookUp({ kind: 'vault', name: 'x', region: 'north' }, call.at);
      if (answer?.problem) throw call.error(answer.cause);
      return answer?.value ?? null;
    },
  }],
  resources: [{
    type: 'My::It', needsCloud: '${exiting}' === 'offline' ? undefined : 'sky', properties: {}, attributes: {},
    create({ sky }) {
      if ('${exiting}' === 'patienceWith') throw new Error('no');
      return { done: true, physicalId: sky.make() };
    },
  }],
};`,
    't.yaml': `${HOT}resources: {it: {type: My::It${exiting === 'read' ? ', metadata: {a: {vault: x}}' : ''}}}`,
  });
}

test.each(['offline', 'access', 'zones', 'lag', 'patienceWith', 'read'])(
  "a cloud's %s cannot end the command as a success",
  async (method) => {
    expect(
      await withCloud(method).run(`up demo t.yaml${method === 'offline' ? '' : ' --cloud sky'}`),
    ).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('called process.exit(0)'),
    });
  },
);

test("a cloud's access reaches its resources as it is", async () => {
  const here = withCloud('nothing');
  await here.ok('up demo t.yaml --cloud sky');
  expect(await here.json('resources demo')).toMatchObject([{ physical_resource_id: 'make' }]);
});

test('all that a plugin prints goes to stderr, as text', async () => {
  const child = (word: string) => `process.execPath, ['-p', '"${word}"'], { stdio: 'inherit' }`;
  const here = withPlugin(
    `console.log('one\\x1b[2J'); console.error('two\\x07'); writeSync(1, 'three\\n');
     execFileSync(${child('four')}); await new Promise((end) => spawn(${child('five')}).on('exit', end));
     process.stdout.write('si'); process.stdout.write('x');`,
    "console.log('loading');",
  );
  const { stdout, stderr } = await here.ok('up demo t.yaml --json');
  expect(JSON.parse(stdout).stack_status).toBe('CREATE_COMPLETE');
  const lines = ['loading', 'one\\u001b[2J', 'two\\u0007', 'three', 'four', 'five', 'six'];
  expect(stderr.split('\n')).toEqual(expect.arrayContaining(lines));
  expect(JSON.parse((await here.ok('abandon demo --yes')).stdout).name).toBe('demo');
});
