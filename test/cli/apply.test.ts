import { expect, test } from 'vitest';
import { HOT, workspaces } from './calor.ts';

const workspace = workspaces();

const KEYS = `${HOT}parameters:
  salt: {type: string, default: a}
  fail: {type: boolean, default: false}
  word: {type: string, hidden: true, default: swordfish}
resources:
  key: {type: OS::Heat::RandomString, properties: {salt: {get_param: salt}}}
  check: {type: OS::Heat::TestResource, properties: {fail: {get_param: fail}}}
outputs:
  login: {value: {salt: {get_param: salt}, word: {get_param: word}}}`;

test('a saved plan runs later as it was shown, with no question, and only once', async () => {
  const here = workspace({ 't.yaml': KEYS });
  const { id } = await here.json('plan demo t.yaml --save --tag blue --timeout 7 --protect');
  here.write('t.yaml', 'not a template');
  expect(await here.json(`apply ${id}`)).toMatchObject({
    stack_status: 'CREATE_COMPLETE',
    outputs: { login: { salt: 'a', word: '******' } },
  });
  expect(await here.json('show demo')).toMatchObject({
    tags: ['blue'],
    timeout_mins: 7,
    termination_protection: true,
    disable_rollback: true,
    outputs: [{ output_value: { word: '******' }, secret: true }],
  });

  const { stdout } = await here.ok('plan demo --existing -P salt=b --save');
  const [, update] = /^Saved as (\w+)\. To run it: calor apply \1$/m.exec(stdout)!;
  expect((await here.ok(`apply ${update}`)).stderr).toMatch(/key .* will be replaced.*UPDATE_COMPLETE/s);
  expect(await here.json('outputs demo')).toEqual({ login: { salt: 'b', word: 'swordfish' } });
  expect((await here.json('template demo')).parameters.word.default).toBe('******');
  expect((await here.json('template demo --reveal')).parameters.word.default).toBe('swordfish');
  for (const [plan, why] of [
    [update, 'The stack "demo" has changed since the plan was made'],
    ['0'.repeat(32), 'could not be found. A saved plan expires'],
  ])
    expect(await here.run(`apply ${plan}`)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(why!),
    });
});

test('a saved plan keeps its rollback and its simulation, and fails as up does', async () => {
  const here = workspace({ 't.yaml': KEYS });
  const { id } = await here.json('plan demo t.yaml -P fail=true --save --rollback --simulate');
  const { status, stderr } = await here.run(`apply ${id}`);
  expect(status).toBe(1);
  expect(stderr).toMatch(/error: check failed in CREATE.*demo is ROLLBACK_COMPLETE \(simulated\)/s);
});

test('a saved plan is refused where its plugin is missing, and under a server that lacks it', async () => {
  const here = workspace({
    't.yaml': KEYS,
    'extra.mjs': "export default { name: 'extra' };",
    'with.json': '{"plugins": ["./extra.mjs"]}',
    'without.json': '{}',
  });
  const { id } = await here.json('plan demo t.yaml --save --config with.json');
  expect((await here.run(`apply ${id} --config without.json`)).stderr).toContain('the plugin "extra"');
  const server = await here.serve('--config without.json');
  expect((await here.run(`apply ${id} --config with.json`)).stderr).toMatch(
    /was started without .*with\.json/,
  );
  await server.kill('SIGTERM');
  expect(await here.json(`apply ${id} --config with.json --no-wait`)).toMatchObject({ stack_name: 'demo' });
});

test('a plan shows what could still fail it', async () => {
  const here = workspace({
    'base.yaml': `AWSTemplateFormatVersion: '2010-09-09'
Parameters: {Salt: {Type: String}}
Resources:
  Key: {Type: OS::Heat::RandomString, Properties: {salt: !Ref Salt}}
  Copy: {Type: OS::Heat::Value, Properties: {value: !Ref Key}}
Outputs: {Id: {Value: !GetAtt Copy.value, Export: {Name: key}}}`,
    'user.yaml': `AWSTemplateFormatVersion: '2010-09-09'
Resources: {Copy: {Type: OS::Heat::Value, Properties: {value: !ImportValue key}}}`,
  });
  await here.ok('up base base.yaml -P Salt=a');
  await here.ok('up user user.yaml');
  expect((await here.ok('plan base base.yaml -P Salt=b')).stdout).toContain(
    'Risk: The export "key" may change while "user" imports it',
  );
});
