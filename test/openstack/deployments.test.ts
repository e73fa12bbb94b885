import { describe, expect, test } from 'vitest';
import { createApi } from '../../lambdas/heat/router.ts';
import { PROJECT, startApi } from '../api/harness.ts';
import { world } from '../engine/world.ts';
import { attr, hot, os, outputs, ref } from './templates.ts';

const CONFIG = os('Heat::SoftwareConfig', {
  group: 'script',
  config: 'echo $word',
  inputs: [
    { name: 'word', default: 'hello' },
    { name: 'disk', replace_on_change: true },
  ],
  outputs: [{ name: 'result' }, { name: 'trouble', error_output: true }],
});

const deploying = (properties: object = {}) =>
  hot(
    {
      config: CONFIG,
      run: os('Heat::SoftwareDeployment', { config: ref('config'), server: 'web', ...properties }),
    },
    outputs({ result: attr('run', 'result'), stdout: attr('run', 'deploy_stdout') }),
  );

/** A world with a server that reads its metadata and replies through the API. */
function withAgent() {
  const it = world();
  const app = createApi(it.engine);
  const get = async (path: string) => JSON.parse(await (await app.request(PROJECT + path)).text());
  const jobs = async (server = 'web') => {
    await it.pass(1);
    const { metadata } = await get(`/software_deployments/metadata/${server}?reveal=true`);
    return metadata.map((job) => ({
      ...job,
      values: Object.fromEntries(job.inputs.map(({ name, value }) => [name, value])),
    }));
  };
  const post = async (url: string, body: unknown) =>
    (await app.request(url, { method: 'POST', body: JSON.stringify(body) })).status;
  const reply = async (body: object = {}, server?: string) => {
    const [{ values }] = await jobs(server);
    expect(await post(values.deploy_signal_id, body)).toBe(200);
    return values;
  };
  const change = async (text: string) => (await it.stack()).update({ template: { file: 'top.yaml', text } });
  return { ...it, get, jobs, post, reply, change };
}

test('a deployment waits for its server, and gives its outputs', async () => {
  const it = withAgent();
  await it.begin(deploying({ input_values: { extra: [1] } }));
  expect(await it.jobs()).toMatchObject([
    {
      group: 'script',
      config: 'echo $word',
      values: { word: 'hello', extra: [1], deploy_action: 'CREATE', deploy_server_id: 'web' },
    },
  ]);
  expect((await it.statuses()).run).toBe('CREATE_IN_PROGRESS');
  await it.reply({ deploy_status_code: 0, deploy_stdout: 'hello\n', result: '42' });
  expect(await it.settle()).toBe('CREATE_COMPLETE');
  expect(await it.outputs()).toEqual({ result: '42', stdout: 'hello\n' });
  expect(await it.remove()).toBe('DELETE_COMPLETE');
  expect(await it.get('/software_configs')).toEqual({ software_configs: [] });
  expect(await it.get('/software_deployments')).toEqual({ software_deployments: [] });
});

test.each([
  [{ deploy_status_code: 3, deploy_stderr: 'swordfish' }, 'status code 3'],
  [{ trouble: 'swordfish' }, 'error output "trouble"'],
])('the reply %j fails it, without being quoted', async (body, reason) => {
  const it = withAgent();
  await it.begin(deploying());
  await it.reply(body);
  expect(await it.settle()).toBe('CREATE_FAILED');
  expect(await it.reason()).toContain(reason);
  expect(await it.reason()).not.toContain('swordfish');
});

test("each update is a new run, which an old run's URL cannot complete", async () => {
  const it = withAgent();
  await it.begin(deploying());
  const first = await it.reply();
  await it.settle();
  await it.change(deploying({ input_values: { word: 'bye' } }));
  await it.jobs();
  expect(await it.post(first.deploy_signal_id, {})).toBe(404);
  expect(await it.reply()).toMatchObject({ word: 'bye', deploy_action: 'UPDATE' });
  expect(await it.settle()).toBe('UPDATE_COMPLETE');
  await it.change(deploying({ input_values: { word: 'bye', disk: 'b' } }));
  expect(await it.reply()).toMatchObject({ deploy_action: 'CREATE' });
  await it.settle();
  expect((await it.get('/software_configs')).software_configs).toHaveLength(2);
});

test('it runs on suspend and delete, and a delete that failed is run again', async () => {
  const it = withAgent();
  await it.create(deploying({ actions: ['SUSPEND', 'DELETE'] }));
  await (await it.stack()).suspend();
  expect(await it.reply()).toMatchObject({ deploy_action: 'SUSPEND' });
  expect(await it.settle()).toBe('SUSPEND_COMPLETE');
  await (await it.stack()).delete();
  expect(await it.reply({ deploy_status_code: 1 })).toMatchObject({ deploy_action: 'DELETE' });
  expect(await it.settle()).toBe('DELETE_FAILED');
  await (await it.stack()).delete();
  expect(await it.reply()).toMatchObject({ deploy_action: 'DELETE' });
  expect(await it.settle()).toBe('DELETE_COMPLETE');
  expect(await it.get('/software_configs')).toEqual({ software_configs: [] });
});

test('Retain is the way past a DELETE run that nobody answers', async () => {
  const it = withAgent();
  const text = deploying({ actions: ['DELETE'] });
  await it.create(text);
  expect(await it.remove()).toBe('DELETE_FAILED');
  expect(await it.remove()).toBe('DELETE_FAILED');
  const { resources, ...rest } = JSON.parse(text);
  await it.change(
    JSON.stringify({
      ...rest,
      resources: { ...resources, run: { ...resources.run, deletion_policy: 'Retain' } },
    }),
  );
  expect(await it.settle()).toBe('UPDATE_COMPLETE');
  expect(await it.remove()).toBe('DELETE_COMPLETE');
});

test('a delete that takes over from an unanswered update still has its run', async () => {
  const it = withAgent();
  const actions = ['CREATE', 'UPDATE', 'DELETE'];
  await it.begin(deploying({ actions }));
  await it.reply();
  await it.settle();
  await it.change(deploying({ actions, input_values: { word: 'bye' } }));
  await it.jobs();
  await (await it.stack()).delete();
  expect(await it.reply()).toMatchObject({ deploy_action: 'DELETE' });
  expect(await it.settle()).toBe('DELETE_COMPLETE');
});

test('with replace_on_change, the new value is created and then the old one deleted', async () => {
  const it = withAgent();
  const text = (disk: string) => deploying({ actions: ['CREATE', 'DELETE'], input_values: { disk } });
  await it.begin(text('old'));
  await it.reply();
  await it.settle();
  await it.change(text('new'));
  for (const [disk, action] of [
    ['new', 'CREATE'],
    ['old', 'DELETE'],
  ]) {
    const { values } = (await it.jobs()).find((job) => job.values.disk === disk);
    expect(values.deploy_action).toBe(action);
    await it.post(values.deploy_signal_id, {});
  }
  expect(await it.settle()).toBe('UPDATE_COMPLETE');
  expect(await it.jobs()).toMatchObject([{ values: { disk: 'new' } }]);
});

test('a stack whose server never answers can be deleted', async () => {
  const it = withAgent();
  await it.begin(deploying({ actions: ['CREATE', 'DELETE'] }));
  await it.jobs();
  expect(await it.remove()).toBe('DELETE_COMPLETE');
  expect(await it.jobs()).toEqual([]);
});

test('a group deploys a structured config in batches', async () => {
  const it = withAgent();
  const properties = { config: ref('config'), servers: { a: 'one', b: 'two' }, input_values: { port: 80 } };
  const resources = {
    config: os('Heat::StructuredConfig', { config: { listen: [{ get_input: 'port' }] } }),
    group: os('Heat::StructuredDeploymentGroup', properties, {
      update_policy: { batch_create: { max_batch_size: 1 } },
    }),
  };
  await it.begin(hot(resources, outputs({ all: attr('group', 'deploy_stdouts') })));
  expect(await it.jobs('one')).toMatchObject([{ config: { listen: [80] } }]);
  expect(await it.jobs('two')).toEqual([]);
  for (const name of ['one', 'two']) await it.reply({ deploy_stdout: name }, name);
  await it.settle();
  expect(await it.outputs()).toEqual({ all: { a: 'one', b: 'two' } });
});

test("a component's own actions decide when it runs", async () => {
  const it = withAgent();
  const configs = [{ tool: 'script', config: 'stop', actions: ['DELETE'] }];
  const run = os('Heat::SoftwareDeployment', { config: ref('app'), server: 'web' });
  expect(await it.create(hot({ app: os('Heat::SoftwareComponent', { configs }), run }))).toBe(
    'CREATE_COMPLETE',
  );
  await (await it.stack()).delete();
  expect(await it.jobs()).toMatchObject([{ group: 'component', config: { configs } }]);
  await it.reply();
  expect(await it.settle()).toBe('DELETE_COMPLETE');
});

describe('the API', () => {
  test('keeps configs and deployments, apart for each project', async () => {
    const api = startApi();
    const given = { name: 'n', group: 'script', config: 'x', inputs: [{ name: 'a' }] };
    const { id } = (await api.call('POST', `${PROJECT}/software_configs`, given)).body.software_config;
    const made = await api.call('POST', `${PROJECT}/software_deployments`, {
      config_id: id,
      server_id: 's',
      status: 'IN_PROGRESS',
    });
    const [config, deployment] = [
      `/software_configs/${id}`,
      `/software_deployments/${made.body.software_deployment.id}`,
    ];
    expect(await api.get(`${PROJECT}/software_deployments/metadata/s`)).toMatchObject({
      metadata: [{ ...given, inputs: [{ type: 'String' }] }],
    });
    await api.call('PUT', PROJECT + deployment, { status: 'COMPLETE', output_values: { o: 1 } });
    expect(await api.get(`${PROJECT}/software_deployments?server_id=s`)).toMatchObject({
      software_deployments: [{ status: 'COMPLETE', output_values: { o: 1 } }],
    });
    expect(await api.refusal('GET', `/v1/other${config}`)).toBe('404 NotFound');
    expect(await api.refusal('DELETE', PROJECT + config)).toBe('400 NotSupported');
    for (const path of [deployment, config])
      expect((await api.call('DELETE', PROJECT + path)).status).toBe(204);
    expect(await api.refusal('GET', PROJECT + config)).toBe('404 NotFound');
  });

  test("takes the environment by name, and serves a server's metadata only with its token", async () => {
    const api = startApi();
    const properties = { image: 'linux', flavor: 'small', user_data_format: 'SOFTWARE_CONFIG' };
    const template = hot(
      { a: os('Nova::Server', properties, { metadata: { role: 'web' } }) },
      outputs({ url: attr('a', 'os_collect_config', 'request', 'metadata_url') }),
    );
    const stack = await api.create('demo', {
      template,
      environment_files: ['openstack-on-aws'],
      simulate: true,
    });
    const url = (await api.get(`${stack}/outputs/url`)).output.output_value;
    expect(JSON.parse((await api.call('GET', url)).text)).toMatchObject({ role: 'web', deployments: [] });
    expect(await api.refusal('GET', url.replace(/.\/metadata$/, 'x/metadata'))).toBe('404 EntityNotFound');
    await api.call('DELETE', stack);
    await api.reaches(stack, 'DELETE_COMPLETE');
    expect(await api.refusal('GET', url)).toBe('404 EntityNotFound');
  });
});
