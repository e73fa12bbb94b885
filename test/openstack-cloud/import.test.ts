// Taking over from Heat, through the command. On the lab Heat makes the stack. On the fake another Calor does.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { toJs } from 'calor-engine';
import { expect, onTestFinished, test } from 'vitest';
import { workspaces } from '../cli/calor.ts';
import { attr, cloudWorld, os, port, ref, ROUTED, server } from './cloud-world.ts';
import { heat } from './fake/heat.ts';
import { LAB } from './lab.ts';

const workspace = workspaces();
const SLOW = { timeout: LAB ? 600_000 : 60_000 };
const VERSION = { heat_template_version: '2018-08-31' };
const KINDS = ['network', 'subnet', 'port', 'router', 'floatingip', 'server'];
const [NODE, SCRIPT] = ['file:///site/lib/node.yaml', 'file:///site/scripts/run.sh'];

const FILES = {
  [SCRIPT]: 'echo hi\n',
  [NODE]: JSON.stringify({
    ...VERSION,
    resources: {
      salt: os('Heat::RandomString'),
      config: os('Heat::SoftwareConfig', { config: { get_file: SCRIPT } }),
    },
    outputs: { salt: { value: attr('salt', 'value') }, name: { value: { get_param: 'OS::stack_name' } } },
  }),
};
const SMALL = { ...ROUTED, node: { type: 'Site::Node' } };
const WHOLE = {
  ...SMALL,
  key: os('Nova::KeyPair', { name: 'imported', save_private_key: true }),
  pause: os('Heat::Delay'),
  handle: os('Heat::WaitConditionHandle', { signal_transport: 'HEAT_SIGNAL' }),
  config: os('Heat::SoftwareConfig', { config: { get_param: 'password' }, outputs: [{ name: 'result' }] }),
  floating: os('Neutron::FloatingIP', { floating_network: 'public' }, { depends_on: 'link' }),
  server: server({
    networks: [{ subnet: ref('subnet'), floating_ip: ref('floating') }],
    user_data_format: 'SOFTWARE_CONFIG',
    software_config_transport: 'POLL_SERVER_HEAT',
  }),
  deployment: os('Heat::SoftwareDeployment', {
    server: ref('server'),
    config: ref('config'),
    signal_transport: 'NO_SIGNAL',
  }),
  ports: os(
    'Heat::ResourceGroup',
    { count: 2, removal_policies: [{ resource_list: ['0'] }], resource_def: port() },
    { depends_on: 'subnet', update_policy: { batch_create: { max_batch_size: 1 } } },
  ),
  pool: os('Heat::AutoScalingGroup', {
    min_size: 1,
    max_size: 3,
    desired_capacity: 2,
    resource: { type: NODE },
  }),
  chain: os('Heat::ResourceChain', { resources: ['Site::Node'] }),
};
const SHOWS = {
  key: attr('key', 'private_key'),
  ports: attr('ports', 'refs_map'),
  salts: attr('pool', 'outputs', 'salt'),
  node: attr('node', 'name'),
};

/** A stack called "demo" in Heat, and a way to run the command beside it. */
async function inHeat(resources, shows = {}) {
  const world = await cloudWorld();
  const { fake, cloud } = world;
  const top = { ...VERSION, parameters: { password: { type: 'string', hidden: true } } };
  const environment = { resource_registry: { 'Site::Node': NODE }, parameters: { password: 'hunter22' } };
  const stacks = async () =>
    (await cloud.call('orchestration', 'GET', '/stacks', { query: { name: 'demo' } })).stacks;
  let [source, stack] = [];
  if (fake) {
    await world.create(resources, { top, shows, environment, files: FILES });
    source = heat(fake);
    stack = source.add(toJs(await (await world.stack()).export()));
    // From here on, whatever takes time is over by the next request.
    let now = Math.max(Date.now(), fake.now());
    Object.assign(fake, { now: () => (now += 5000), tokenSeconds: 1e7 });
    fake.tokens.forEach((token) => (token.expiresAt = Infinity));
    onTestFinished(await fake.listen());
  } else {
    const outputs = Object.fromEntries(Object.entries(shows).map(([key, value]) => [key, { value }]));
    const body = { stack_name: 'demo', template: { ...top, resources, outputs }, environment, files: FILES };
    await cloud.call('orchestration', 'POST', '/stacks', { body });
    await world.until(async () => (await stacks())[0].stack_status !== 'CREATE_IN_PROGRESS');
  }
  const settings = new Map(world.settings).set(
    'auth_url',
    fake ? `${fake.url}/identity` : world.settings.get('auth_url'),
  );
  const here = workspace({
    'clouds.yaml': JSON.stringify({ clouds: { own: { auth: Object.fromEntries(settings) } } }),
  });
  const env = { OS_CLIENT_CONFIG_FILE: here.path('clouds.yaml'), OS_CLOUD: 'own' };
  const run = (words) => here.start(`${words} --cloud openstack`, '.', { env }).ended;
  async function ok(words) {
    const result = await run(words);
    expect(result).toMatchObject({ status: 0 });
    return result;
  }
  const everything = async () => (await Promise.all(KINDS.map(world.all))).flat();
  const resource = (name) => stack.resources.find((one) => one.resource_name === name);
  return { world, fake, source, stack, resource, here, run, ok, everything };
}

test('a stack is imported, released, updated and deleted', SLOW, async () => {
  const { world, fake, source, stack, resource, here, ok, everything } = await inHeat(WHOLE, SHOWS);
  if (fake) {
    stack.outputs = (await (await world.stack()).outputs()).map(({ name, value }) => ({
      output_key: name,
      output_value: toJs(value),
    }));
    // As if a signal had made the group grow, and a server had answered.
    stack.template.resources.pool.properties.desired_capacity = 1;
    fake.all('software_deployment')[0].output_values = { result: '42' };
    resource('handle').metadata = { 1: { status: 'SUCCESS', reason: 'up', data: 'token' } };
    stack.template.resources.wait = os('Heat::WaitCondition', { handle: ref('handle'), timeout: 1 });
    stack.resources.push({
      resource_name: 'wait',
      resource_type: 'OS::Heat::WaitCondition',
      resource_status: 'CREATE_COMPLETE',
    });
    for (const [key, path, value] of [
      ['result', ['deployment', 'result'], '42'],
      ['data', ['wait', 'data'], '{"1": "token"}'],
    ]) {
      stack.template.outputs[key] = { value: { get_attr: path } };
      stack.outputs.push({ output_key: key, output_value: value });
    }
    fake.calls.length = 0;
  }
  const before = await everything();

  const { stdout, stderr } = await ok('import demo -P password=hunter22');
  expect(fake?.calls.filter((call) => !/^GET|tokens$/.test(call)) ?? []).toEqual([]);
  expect(stderr.match(/^warning.*/gm)).toEqual([
    expect.stringMatching(/Signal URLs are new.*: handle$/),
    expect.stringMatching(/Servers poll Heat.*: server$/),
  ]);
  expect(stdout + stderr).not.toMatch(/hunter22|PRIVATE KEY/);
  const files = readdirSync(here.path('demo-import')).map((name) => `demo-import/${name}`);
  expect(files.map((file) => statSync(here.path(file)).mode & 0o077)).toEqual([0, 0, 0, 0, 0]);
  expect(files.filter((file) => here.read(file).includes('hunter22'))).toEqual(['demo-import/secrets.yaml']);
  const [, plan] = /calor (plan .*) --cloud/.exec(stderr);
  for (const words of [plan, 'plan demo --existing'])
    expect((await ok(words)).stdout.trim()).toBe('No changes. demo is as the template says.');

  await ok(/calor (release .*) --cloud/.exec(stderr)[1] + ' --yes');
  const left =
    fake?.all('stack') ??
    (await world.cloud.list('orchestration', '/stacks', 'stacks', { show_nested: true }));
  expect([left, source?.harms ?? []]).toEqual([[], []]);
  expect(await everything()).toEqual(before);

  here.edit('demo-import/template.yaml', 'count: 2', 'count: 3');
  here.edit('demo-import/template.yaml', 'max_size: 3', 'max_size: 4');
  here.edit('demo-import/template.yaml', /^ *floating_ip:\n.*\n/m, '');
  const { outputs } = JSON.parse((await ok(`${plan.replace('plan', 'up')} --yes --json`)).stdout);
  expect(Object.keys(outputs.ports)).toEqual(['1', '2', '3']);
  expect(Object.keys(outputs.salts)).toHaveLength(2);
  expect(await world.all('floatingip')).toMatchObject([{ port_id: null }]);
  await ok('down demo --yes');
  expect(await everything()).toEqual([]);
});

test.skipIf(LAB)('what cannot be carried over is refused, and leaves nothing behind', SLOW, async () => {
  const { fake, stack, resource, here, run, ok, everything } = await inHeat(SMALL);
  const refused = async (change, pattern, words = 'import demo -P password=hunter22') => {
    const [target, members] = change;
    const saved = { ...target };
    Object.assign(target, members);
    expect(await run(words)).toMatchObject({ status: 1, stderr: expect.stringMatching(pattern) });
    expect(existsSync(here.path('demo-import'))).toBe(false);
    Object.assign(target, saved);
  };
  const child = fake.table('stack').get(resource('node').physical_resource_id);
  const salt = child.resources.find((one) => one.resource_name === 'salt');
  await refused([{}, {}], /-P password=\.\.\./, 'import demo');
  await refused([child, { stack_status: 'UPDATE_FAILED' }], /is UPDATE_FAILED in Heat/);
  await refused(
    [salt, { resource_type: 'AWS::EC2::Instance' }],
    /no AWS::EC2::Instance on OpenStack.*node\/salt/,
  );
  await refused([salt, { attributes: {} }], /does not give out the value of node\/salt/);
  // This one shows only after every resource has been taken.
  const extra = { ...resource('net'), resource_name: 'extra' };
  await refused([stack, { resources: [...stack.resources, extra] }], /not imported.*Heat has extra/);

  stack.files['file:///site/env.yaml'] = 'parameters: {password: hunter22}';
  expect((await ok('import demo')).stderr).toContain('password is taken from an environment file');
  await ok('down demo --yes');
  expect(await everything()).toEqual([]);
});

test.skipIf(LAB)('a release deletes nothing unless every resource is safe', SLOW, async () => {
  const { fake, source, stack, resource, run, ok } = await inHeat({ ...SMALL, server: server() });
  await ok('import demo -P password=hunter22');
  const refusal = async () => (await run('release demo --yes')).stderr;
  const { physical_resource_id: id } = resource('net');
  resource('net').physical_resource_id = 'replaced';
  expect(await refusal()).toContain('Heat has net, which');
  resource('net').physical_resource_id = id;
  const [machine] = fake.all('server');
  const { image } = machine;
  machine.image = { id: 'an-older-one' };
  expect(await refusal()).toContain('Heat would rebuild it');
  expect(stack.updated_time).toBeNull();
  machine.image = image;
  fake.table('stack').get(resource('node').physical_resource_id).fault = 'No luck';
  expect(await refusal()).toMatch(/nothing was deleted.*No luck/);
  expect([fake.all('stack').length, source.harms]).toEqual([2, []]);
});
