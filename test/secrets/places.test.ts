// Where a secret could be left outside the marks: records, signals, templates as text, and messages about files.
import { toJs } from 'calor-engine';
import { describe, expect, test } from 'vitest';
import { configsOf, deploymentsOf } from '../../shared/builtins/heat/deployments/records.ts';
import { MASK } from '../../shared/values/values.ts';
import { hot, outputs, request } from '../engine/world.ts';
import { attr, os, ref } from '../openstack/templates.ts';
import { observed, planted } from './observer.ts';

const SECRET = 'Swordfish77x';
const PW = { get_param: 'pw' };
const declared = { parameters: { pw: { type: 'string', hidden: true } } };
const given = { parameters: { pw: SECRET } };

describe('software configs', () => {
  const text = hot(
    {
      config: os('Heat::StructuredConfig', {
        config: { user: { get_input: 'user' }, pw: { get_input: 'pw' } },
        inputs: [{ name: 'user' }, { name: 'pw', default: PW }],
      }),
      open: os('Heat::SoftwareConfig', { config: 'echo' }),
      mime: os('Heat::MultipartMime', { parts: [{ config: ref('open') }] }),
      run: os('Heat::StructuredDeployment', {
        config: ref('config'),
        server: 'web',
        input_values: { user: 'ann' },
      }),
    },
    { ...declared, ...outputs({ mime: attr('mime', 'config'), stdout: attr('run', 'deploy_stdout') }) },
  );

  async function deployed() {
    const it = observed();
    const get = async (path: string) => JSON.parse((await it.get(`/v1/default/${path}`)).text);
    await it.begin(text, given);
    await it.pass(1);
    const [job] = (await get('software_deployments/metadata/web')).metadata;
    const url = job.inputs.find(({ name }) => name === 'deploy_signal_id').value;
    await it.app.request(url, { method: 'POST', body: JSON.stringify({ deploy_stdout: `set ${SECRET}` }) });
    expect(await it.settle()).toBe('CREATE_COMPLETE');
    return { it, get, job, url };
  }

  test('are masked part by part, with what their script prints', async () => {
    const { it, get, job, url } = await deployed();
    expect(job.config).toEqual({ user: 'ann', pw: SECRET });
    expect((await get(`software_configs/${job.id}`)).software_config.config).toEqual({
      user: 'ann',
      pw: MASK,
    });
    expect((await get('software_deployments')).software_deployments).toMatchObject([
      { input_values: { user: 'ann' }, output_values: { deploy_stdout: MASK } },
    ]);
    expect(JSON.stringify(await get('software_deployments?reveal=true'))).toContain(SECRET);
    expect(await it.masked()).toEqual({ mime: expect.stringContaining('echo'), stdout: MASK });
    await it.look();
    expect(it.leaks(SECRET, url.split('/').at(-1))).toEqual({});
  });

  test('that a stack stored without marks are masked whole', async () => {
    const { it, get, job, url } = await deployed();
    for (const records of [configsOf(it.project.services), deploymentsOf(it.project.services)])
      for (const { id } of await records.list())
        await records.change(id, (record) => ({ ...record!, marks: undefined }) as never);
    expect((await get(`software_configs/${job.id}`)).software_config.config).toBe(MASK);
    await it.look();
    expect(it.leaks(SECRET, url.split('/').at(-1))).toEqual({});
    expect(await it.remove()).toBe('DELETE_COMPLETE');
  });

  test('cannot be made from one that was read masked', async () => {
    const body = JSON.stringify({ name: 'copy', config: { pw: MASK } });
    const reply = await observed().app.request('/v1/default/software_configs', { method: 'POST', body });
    expect([reply.status, await reply.text()]).toEqual([400, expect.stringContaining('reveal=true')]);
  });
});

test("a signal's data is masked in a stack that hides nothing else", async () => {
  const it = observed();
  await it.create(hot({ handle: os('Heat::WaitConditionHandle') }));
  const stack = await it.stack();
  await stack.signal('handle', new Map([['data', SECRET]]));
  await it.look();
  expect(it.leaks(SECRET)).toEqual({});
  expect(toJs(await stack.metadata('handle', { reveal: true }))).toMatchObject({ 1: { data: SECRET } });
});

describe('a hidden default in the text of a nested template', () => {
  const inner = (secret: string) =>
    hot(
      { held: os('Heat::Value', { value: PW }) },
      {
        parameters: { pw: { ...declared.parameters.pw, default: secret } },
        ...outputs({ pw: PW, open: 'plain' }),
      },
    );
  const stack = (template: unknown) => os('Heat::Stack', { template });
  const ways: Record<string, (text: string) => [resource: object, files?: Record<string, string>]> = {
    written: (text) => [stack(text)],
    'from a file': (text) => [stack({ get_file: 'inner.txt' }), { 'inner.txt': text }],
    'two deep': (text) => [stack(hot({ inner: stack(text) }))],
    'in a provider': (text) => [{ type: 'outer.yaml' }, { 'outer.yaml': hot({ inner: stack(text) }) }],
    'in a group': (text) => [os('Heat::ResourceGroup', { resource_def: stack(text) })],
    'through a provider': (text) => [
      { type: 'outer.yaml', properties: { text } },
      {
        'outer.yaml': hot(
          { inner: stack({ get_param: 'text' }) },
          { parameters: { text: { type: 'string' } } },
        ),
      },
    ],
  };

  test.each(Object.keys(ways))('shows nowhere: %s', async (way) => {
    const it = observed();
    const { first, second } = planted(3)[2];
    for (const secret of [first, second]) {
      const [nested, files] = ways[way](inner(secret));
      expect(await it.deploy(hot({ nested }), { files })).toMatch(/^(?:CREATE|UPDATE)_COMPLETE/);
      await it.look();
    }
    expect(it.leaks(first, second)).toEqual({});
  });

  test("leaves that stack's other values visible, and can be revealed", async () => {
    const it = observed();
    await it.create(hot({ nested: stack(inner(SECRET)) }, outputs({ all: attr('nested', 'outputs') })));
    expect(await it.masked()).toEqual({ all: { pw: MASK, open: 'plain' } });
    const properties = await (await it.stack()).properties('nested', { reveal: true });
    expect(properties.get('template')).toBe(inner(SECRET));
  });
});

describe('a mistake in a file does not show the secret', () => {
  const HEAD = 'heat_template_version: 2021-04-16\nparameters:\n';
  const spoilers = [
    '@_',
    '*_',
    '!_',
    '!!_',
    '!<_>',
    '&_ [',
    '"_',
    '"\\q_"',
    '_: x',
    '[_',
    '{_',
    '%_',
    '|_',
    '“_”',
    '!!int _',
    '!a !_',
  ].map((form) => form.replace('_', SECRET));

  async function said(text: string, environment?: string) {
    const sent =
      environment === undefined ? {} : { files: { 'env.yaml': environment }, environmentFiles: ['env.yaml'] };
    const found = await observed().project.validate(request(text, sent));
    expect(found.filter(({ severity, at }) => severity === 'error' && at)).not.toEqual([]);
    return JSON.stringify(found);
  }

  test.each([
    ...spoilers.map((value) => `parameters:\n  pw: ${value}\n`),
    `parameters:\n  pww: ${SECRET}\n`,
    `parameters:\n  pw:${SECRET}\n`,
    `paramters: {pw: ${SECRET}}`,
    `parameters: {pw: a,${SECRET}}`,
    `parameters: {pw:${SECRET}}`,
    `parameters:\n  pw: a\n  pw: ${SECRET}\n`,
    `[{"ParameterKey": "pww", "ParameterValue": "${SECRET}"}]`,
    `["pww=${SECRET}"]`,
    `pw=${SECRET}`,
  ])('in the environment %j', async (environment) => {
    expect(await said(hot({}, declared), environment)).not.toContain(SECRET);
  });

  test.each([
    ...spoilers.map((value) => `${HEAD}  pw:\n    type: string\n    default: ${value}\n    hidden: true\n`),
    `${HEAD}  pw:\n    hidden: true\n    type: string\n    defualt: ${SECRET}\n`,
    `${HEAD}  pw: {type: strng, hidden: true, default: ${SECRET}}\n`,
    `${HEAD}  pw: {type: string, hidden: true, default: a,${SECRET}}\n`,
    `Parameters:\n  Pw:\n    Type: String\n    NoEcho: true\n    Default: !${SECRET}\nResources: {}`,
  ])('in the template %j', async (text) => {
    expect(await said(text)).not.toContain(SECRET);
  });

  test('but a misspelt name and the lines of other parameters are shown', async () => {
    expect(await said(hot({}, declared), 'parameters: {pww: a}')).toContain('pww');
    expect(await said(`${HEAD}  pw:\n    hidden: true\n  size:\n    default: *big\n`)).toContain(
      'default: *big',
    );
  });
});

test.each([
  ['yes', true],
  ['maybe', true],
  ['', true],
  [null, true],
  [[], true],
  ['false', false],
  [false, false],
])('hidden: %j hides: %s', async (hidden, hides) => {
  const it = observed();
  await it.create(hot({}, { parameters: { pw: { type: 'string', hidden } } }), given);
  expect((await (await it.stack()).parameters()).get('pw')).toBe(hides ? MASK : SECRET);
});
