// How the release is brought to each state. Every stack has a parameter `size`, and an output that shows it.
import { fromJs, type Project, type Stack } from 'calor-engine';
import { PASSWORD, requestOf, type Sent } from './requests.ts';

export interface Stage {
  project: Project;
  /** By stack name, the latest request. */
  sent: Record<string, Sent>;
  /** By stack name, what a server was told to call. */
  urls: Record<string, string>;
  /** Resolves when the disk plugin gets this call, which then never returns. */
  stallCall(call: string): Promise<void>;
  /** Resolves when a body with all these parts is about to be written, or has been. That call never returns. */
  stallWrite(when: 'before' | 'after', ...parts: string[]): Promise<void>;
  /** Fails this call of the disk plugin, once. */
  failCall(call: string): void;
  api(path: string, body?: object): Promise<Record<string, never>>;
  upload(text: string): Promise<unknown>;
}

const size = { get_param: 'size' };
const text = (template: object) => JSON.stringify(template, null, 1);
const os = (type: string, properties = {}, rest = {}) => ({ type: `OS::Heat::${type}`, properties, ...rest });
const disk = (label: unknown, more = {}, rest = {}) => ({
  type: 'Example::Disk',
  properties: { label, size, ...more },
  ...rest,
});
const provider = (type = 'child.yaml', more = {}) => ({ type, properties: { size, ...more } });

const hot = (resources: object, { parameters = {}, outputs = {} } = {}) =>
  text({
    heat_template_version: '2021-04-16',
    description: 'Kept by 0.1.0: é 😀',
    parameters: { size: { type: 'number', default: 1 }, ...parameters },
    resources,
    outputs: { size: { value: size }, ...outputs },
  });

const cfn = (Resources: object, Outputs = {}, Parameters = {}) =>
  text({
    AWSTemplateFormatVersion: '2010-09-09',
    Parameters: { size: { Type: 'Number', Default: 1 }, ...Parameters },
    Resources,
    Outputs: { size: { Value: { Ref: 'size' } }, ...Outputs },
  });
const cfnDisk = (label: unknown) => ({ Type: 'Example::Disk', Properties: { label, size: { Ref: 'size' } } });
const ssmParameter = (Name: string, Value: string, rest = {}) => ({
  Type: 'AWS::SSM::Parameter',
  Properties: { Name, Type: 'String', Value: { 'Fn::Sub': Value } },
  ...rest,
});

/** A disk in a nested stack, and one that waits for it. */
const tree = (label: string, more = {}): Sent => ({
  template: hot({ child: provider(), last: disk('last', {}, { depends_on: 'child' }) }),
  files: { 'child.yaml': hot({ disk: disk(label, more) }) },
});
const nested = (label: string, more = {}): Sent => ({
  ...tree(label, more),
  template: hot({ child: provider() }),
});
const hooks = (resources: object) => ({ resource_registry: { resources } });
const SIZE_2 = { parameters: { size: 2 } };

async function until<T>(what: string, look: () => Promise<T>): Promise<T> {
  for (let tries = 0; tries < 500; tries++) {
    const found = await look();
    if (found) return found;
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  throw new Error(`Gave up waiting for ${what}`);
}

export async function tellStories(stage: Stage): Promise<void> {
  const { project, sent, urls } = stage;
  const rest = async (stack: Stack) => {
    await until(stack.view.name, async () => !(await stack.reload()).view.busy);
    return stack.reload();
  };
  const begin = (name: string, request: Sent) => project.create(name, requestOf((sent[name] = request)));
  const create = async (name: string, request: Sent) => rest(await begin(name, request));
  const change = async (stack: Stack, changes: Sent, { approved = false } = {}) => {
    const request = requestOf(Object.assign(sent[stack.view.name]!, changes));
    await stack.update({ ...request, approval: approved ? (await stack.plan(request)).approval : undefined });
    return stack;
  };
  const hasResource = (stack: Stack, test: (view) => boolean) =>
    until(stack.view.name, async () => (await (await stack.reload()).resources({ depth: 2 })).some(test));
  const stalled = (stall: Promise<void>, act: () => Promise<unknown>) => Promise.all([stall, act()]);
  let stack: Stack;

  // At rest.
  await create('failed', { template: hot({ sound: disk('sound'), bad: disk('bad', { refuses: 1 }) }) });
  await rest(await change(await create('failed-nested', tree('bad', { refuses: 2 })), SIZE_2));
  stack = await create('rolled-back', nested('bad', { refuses: 2 }));
  await rest(await change(stack, { ...SIZE_2, disableRollback: false }));
  sent['rolled-back']!.parameters = {};
  await create('rolled-back-create', {
    template: hot({ disk: disk('undone'), bad: disk('bad', { refuses: 1 }, { depends_on: 'disk' }) }),
    disableRollback: false,
  });

  stack = await create('failed-delete', { template: hot({ disk: disk('stuck') }) });
  stage.failCall('delete stuck');
  await stack.delete().then(() => rest(stack));

  stack = await create('deleted', { template: hot({ disk: disk('gone') }) });
  await stack.delete().then(() => rest(stack));

  stack = await create('suspended', { ...nested('inner'), tags: ['a', 'b'], timeoutMinutes: 90 });
  await stack.suspend().then(() => rest(stack));

  stack = await create('snapshot', nested('inner'));
  await stack.snapshot('first').then(() => rest(stack));
  await rest(await change(stack, SIZE_2));

  stack = await create('unhealthy', { template: hot({ disk: disk('ill') }) });
  await stack.markUnhealthy('disk', true, 'It rattles');

  const moves = (label: string): Sent => ({
    ...tree(label),
    environment: { moved: [{ from: 'old', to: 'child/disk' }] },
  });
  const unmoved = (label: string) => ({
    template: hot({ old: disk(label), last: disk('last', {}, { depends_on: 'old' }) }),
  });
  await rest(await change(await create('moved', unmoved('kept')), moves('kept')));

  const hidden = { password: { type: 'string', hidden: true } };
  const password = { get_param: 'password' };
  const open = { parameters: { password: { type: 'string' } } };
  await create('hidden', {
    template: hot(
      {
        secretDisk: disk(password, {}, { metadata: { password, open: 'shown' } }),
        secretRandom: os('RandomString', { length: 24 }),
        secretUser: disk({ get_attr: ['secretRandom', 'value'] }),
        secretChild: provider('child.yaml', { password }),
        secretGroup: os('ResourceGroup', {
          count: 1,
          resource_def: disk({ list_join: ['-', ['group', password]] }),
        }),
      },
      {
        parameters: hidden,
        outputs: {
          password: { value: { get_attr: ['secretChild', 'password'] } },
          random: { value: { get_attr: ['secretRandom', 'value'] } },
        },
      },
    ),
    files: {
      'child.yaml': hot(
        { disk: disk({ list_join: ['-', ['child', password]] }, {}, { metadata: { password } }) },
        { ...open, outputs: { password: { value: password } } },
      ),
    },
    parameters: { password: PASSWORD },
  });

  const exported = (Name: string, Value: unknown) => ({ Value, Export: { Name } });
  await create('exporter', {
    template: cfn(
      {},
      { label: exported('label', 'imported'), password: exported('password', { Ref: 'password' }) },
      { password: { Type: 'String', NoEcho: true } },
    ),
    parameters: { password: PASSWORD },
  });
  await create('importer', {
    template: cfn({
      disk: cfnDisk({ 'Fn::ImportValue': 'label' }),
      secretDisk: cfnDisk({ 'Fn::ImportValue': 'password' }),
    }),
  });

  stack = await create('scaled', {
    template: hot({
      group: os('AutoScalingGroup', { min_size: 1, max_size: 3, resource: disk('member') }),
      secretPolicy: os('ScalingPolicy', {
        auto_scaling_group_id: { get_resource: 'group' },
        adjustment_type: 'change_in_capacity',
        scaling_adjustment: 1,
      }),
    }),
  });
  urls.scaled = (await stack.attributes('secretPolicy')).get('signal_url') as string;
  await stage.api(urls.scaled, {}).then(() => rest(stack));

  sent.uploaded = { template: hot({ disk: disk('uploaded') }) };
  await stage.upload(sent.uploaded.template!);
  await rest(await project.stack('uploaded'));

  await create('simulated-aws', {
    simulate: true,
    template: cfn(
      {
        Queue: { Type: 'AWS::SQS::Queue', Properties: { DelaySeconds: { Ref: 'size' } } },
        Network: { Type: 'AWS::EC2::VPC', Properties: { CidrBlock: '10.0.0.0/16' } },
        Logs: { Type: 'AWS::Logs::LogGroup' },
        Entry: ssmParameter('simulated', '${Queue.Arn} ${Image}'),
      },
      { queue: { Value: { 'Fn::GetAtt': ['Queue', 'Arn'] } } },
      { Image: { Type: 'AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>', Default: '/image' } },
    ),
  });
  await create('simulated-plugin', { simulate: true, template: hot({ disk: disk('real') }) });
  await create('aws', { template: cfn({ Entry: ssmParameter('aws', '${size} {{resolve:ssm:given}}') }) });

  // Waiting for somebody.
  stack = await begin('aws-signal', {
    template: cfn({
      First: ssmParameter('first', '${size}'),
      Wait: {
        Type: 'AWS::CloudFormation::WaitCondition',
        DependsOn: 'First',
        CreationPolicy: { ResourceSignal: { Count: 2, Timeout: 'PT50M' } },
      },
      Last: ssmParameter('last', '${size}', { DependsOn: 'Wait' }),
    }),
  });
  await hasResource(stack, ({ name, deadline }) => name === 'Wait' && deadline);
  await stack.signal('Wait', fromJs({ UniqueId: 'early', Status: 'SUCCESS' }));

  stack = await begin('waiting', {
    template: hot(
      {
        secretHandle: os('WaitConditionHandle'),
        wait: os('WaitCondition', { handle: { get_resource: 'secretHandle' }, count: 2, timeout: 3000 }),
      },
      { outputs: { data: { value: { get_attr: ['wait', 'data'] } } } },
    ),
  });
  await hasResource(stack, ({ name, deadline }) => name === 'wait' && deadline);
  urls.waiting = (await (await stack.reload()).attributes('secretHandle')).get('endpoint') as string;
  await stage.api(urls.waiting, { id: 'early', data: 1 });

  const deployment = (server: string, rest = {}) =>
    os('SoftwareDeployment', { config: { get_resource: 'config' }, server }, rest);
  const result = (name: string) => ({ value: { get_attr: [name, 'result'] } });
  stack = await begin('software', {
    template: hot(
      {
        config: os('SoftwareConfig', { group: 'script', config: 'echo', outputs: [{ name: 'result' }] }),
        done: deployment('web'),
        running: deployment('db', { depends_on: 'done' }),
      },
      { outputs: { done: result('done'), running: result('running') } },
    ),
  });
  const replyUrl = (server: string) =>
    until(server, async () => {
      const [job] = (await stage.api(`/v1/default/software_deployments/metadata/${server}`)).metadata;
      return job?.inputs.find(({ name }) => name === 'deploy_signal_id').value;
    });
  await stage.api(await replyUrl('web'), { deploy_status_code: 0, result: 'early' });
  urls.software = await replyUrl('db');
  await stage.api('/v1/default/software_configs', { name: 'loose', group: 'script', config: 'true' });

  stack = await begin('hook', {
    template: hot({ first: disk('first'), last: disk('last', {}, { depends_on: 'first' }) }),
    environment: hooks({ last: { hooks: 'pre-create' } }),
  });
  await hasResource(stack, ({ hook }) => hook);
  stack = await create('hook-nested', nested('inner'));
  await change(stack, { ...SIZE_2, environment: hooks({ child: { disk: { hooks: 'post-update' } } }) });
  await hasResource(stack, ({ hook }) => hook);

  const update_policy = { rolling_update: { max_batch_size: 1, pause_time: { get_param: 'pause' } } };
  stack = await create('rolling', {
    template: hot(
      { group: os('ResourceGroup', { count: 2, resource_def: disk('member %index%') }, { update_policy }) },
      { parameters: { pause: { type: 'number', default: 0 } } },
    ),
  });
  await change(stack, { parameters: { size: 2, pause: 600 } });
  await hasResource(stack, ({ name, deadline }) => name === 'group' && deadline);

  // In the midst of a call, when the process is killed.
  await stalled(stage.stallCall('create made 1'), () => begin('killed-create', tree('made')));
  stack = await create('killed-update', tree('grown'));
  await stalled(stage.stallCall('update grown 2'), () => change(stack, SIZE_2));
  stack = await create('killed-delete', nested('going'));
  await stalled(stage.stallCall('delete going'), () => stack.delete());
  stack = await create('killed-cleanup', tree('replaced'));
  await stalled(stage.stallCall('delete replaced'), () => change(stack, tree('replacement')));

  await stalled(stage.stallWrite('before', '"name":"killed-order-child-', '"depth":1'), () =>
    begin('killed-order', nested('inner')),
  );
  stack = await create('killed-reorder', nested('inner'));
  await stalled(stage.stallWrite('before', '"name":"killed-reorder-child-', '"depth":1'), () =>
    change(stack, SIZE_2),
  );
  stack = await create('killed-move', unmoved('kept'));
  await stalled(stage.stallWrite('after', '"name":"killed-move"', '"journal"'), () =>
    change(stack, moves('kept')),
  );

  // The approval is needed after the kill: for a replacement, and for a delete.
  const approved = (label: string, more = {}) =>
    hot({ gate: disk('gate'), disk: disk(label, {}, { depends_on: 'gate' }), ...more });
  stack = await create('approved', { template: approved('old', { dropped: disk('dropped') }) });
  await stalled(stage.stallCall('update gate 2'), () =>
    change(stack, { ...SIZE_2, template: approved('new') }, { approved: true }),
  );

  stack = await create('rolling-back', {
    template: hot({ disk: disk('undone'), bad: disk('bad', { refuses: 2 }, { depends_on: 'disk' }) }),
  });
  await stalled(stage.stallCall('update undone 1'), () =>
    change(stack, { ...SIZE_2, disableRollback: false }),
  );
  sent['rolling-back']!.parameters = {};

  // These come last, since a stop gives a running action only 20 seconds.
  stack = await create('stopping', nested('slow'));
  await stalled(stage.stallCall('update slow 2'), () => change(stack, SIZE_2));
  await stack.cancel({ rollback: false });
  await stalled(stage.stallCall('create late 1'), () =>
    begin('stopping-failure', {
      template: hot({
        disk: disk('late'),
        pause: os('TestResource', { action_wait_secs: { create: 0.2 } }),
        bad: disk('bad', { refuses: 1 }, { depends_on: 'pause' }),
      }),
      disableRollback: false,
    }),
  );
  await hasResource(await project.stack('stopping-failure'), ({ status }) => status === 'FAILED');
}
