import { randomBytes } from 'node:crypto';
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { strToU8, zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { GATE, hot, invokes, outputs, parks, value } from '../scene.ts';

const saying = (text) => hot({ said: value(text) }, outputs({ word: { get_attr: ['said', 'value'] } }));

export function uploads(aws) {
  const deployed = async (key, content) => aws.result(key, await aws.upload(key, content));

  test('a template deploys with the files beside it, and a manifest and a zip update it', async () => {
    await aws.upload('default/lib/a b+é%.txt', 'beside');
    const result = await deployed('default/web.yaml', saying({ get_file: 'lib/a b+é%.txt' }));
    expect(result).toMatchObject({
      state: 'succeeded',
      stackStatus: 'CREATE_COMPLETE',
      project: 'default',
      stack: 'web',
    });
    expect(await aws.settled('/stacks/web', 'CREATE_COMPLETE')).toEqual({ word: 'beside' });

    const top = { ...saying({ get_param: 'word' }), parameters: { word: { type: 'string' } } };
    const { VersionId } = await aws.put('templates', 'default/top.yaml', top);
    await aws.put('templates', 'default/top.yaml', 'a later version');
    await aws.put('templates', 'default/env.yaml', { parameters: { word: 'from a source' } });
    const manifest = {
      template: `https://templates.s3.amazonaws.com/default/top.yaml?versionId=${VersionId}`,
      environments: ['s3://templates/default/env.yaml'],
    };
    expect(await deployed('default/web.json', manifest)).toMatchObject({ stackStatus: 'UPDATE_COMPLETE' });
    expect(await aws.settled('/stacks/web', 'UPDATE_COMPLETE')).toEqual({ word: 'from a source' });
    await aws.api('PATCH', '/stacks/web', {
      template_url: manifest.template,
      parameters: { word: 'by the API' },
    });
    expect(await aws.settled('/stacks/web', 'UPDATE_COMPLETE')).toEqual({ word: 'by the API' });

    const zip = zipSync({
      'template.yaml': strToU8(JSON.stringify(saying({ get_file: 'w' }))),
      w: strToU8('zipped'),
    });
    expect(await deployed('default/web.zip', zip)).toMatchObject({ state: 'succeeded' });
    expect(await aws.settled('/stacks/web', 'UPDATE_COMPLETE')).toEqual({ word: 'zipped' });
  });

  test("an upload reads an SSM parameter as the project's role, and another stack's export", async () => {
    await aws
      .client(SSMClient)
      .send(new PutParameterCommand({ Name: 'size', Type: 'String', Value: 'large' }));
    const cfn = (sections) => ({
      AWSTemplateFormatVersion: '2010-09-09',
      Resources: { r: { Type: 'OS::Heat::None' } },
      ...sections,
    });
    const exporter = (Value) =>
      cfn({
        Parameters: { size: { Type: 'AWS::SSM::Parameter::Value<String>', Default: 'size' } },
        Outputs: { size: { Value, Export: { Name: 'size' } } },
      });
    expect(await deployed('default/base.json', exporter({ Ref: 'size' }))).toMatchObject({
      state: 'succeeded',
    });
    await aws.coldStart();
    await deployed('default/user.json', cfn({ Outputs: { size: { Value: { 'Fn::ImportValue': 'size' } } } }));
    expect(await aws.settled('/stacks/user', 'CREATE_COMPLETE')).toEqual({ size: 'large' });
    expect(await deployed('default/base.json', exporter('small'))).toMatchObject({ state: 'refused' });
  });

  test('a mistake is written out, under a key with odd characters too', async () => {
    expect(await deployed('default/broken.yaml', saying({ get_file: 'absent' }))).toMatchObject({
      state: 'refused',
      diagnostics: [{ code: 'missing-file', at: { file: 'broken.yaml', line: 1 } }],
    });
    const { message } = await deployed('default/a b+c%é.yaml', saying('odd'));
    expect(message).toContain('Invalid stack name "a b+c%é"');
    expect((await aws.api('GET', '/stacks/broken')).status).toBe(404);
  });

  test('an event that is late, repeated or a removal changes nothing', async () => {
    const events = [];
    const end = aws.intercept((call) =>
      call.input.Records && events.push(call.input) ? { body: '{}' } : undefined,
    );
    await aws.upload('default/order.yaml', saying('older'));
    const newest = await aws.upload('default/order.yaml', saying('newer'));
    await aws.door.delivered();
    end();
    const [older, newer] = events;
    await aws.lambdas.upload.invoke(newer);
    const result = await aws.result('default/order.yaml', newest);
    const [record] = structuredClone(newer).Records;
    record.s3.object.sequencer += '0';
    for (const event of [older, newer, { Records: [{ ...record, eventName: 'ObjectRemoved:Delete' }] }])
      await aws.lambdas.upload.invoke(event);
    expect(await aws.settled('/stacks/order', 'CREATE_COMPLETE')).toEqual({ word: 'newer' });
    expect(await aws.result('default/order.yaml', newest)).toEqual(result);
  });

  test('an upload takes over from an operation that has yet to begin, and from one that is parked', async () => {
    const key = 'default/busy.yaml';
    // Too long for the table, so the next upload reads it back from S3.
    const gated = hot(GATE, { description: randomBytes(30_000).toString('hex') });
    const firstTurn = aws.hold(invokes('operation'));
    await aws.upload(key, gated);
    await firstTurn.reached;
    await aws.coldStart();
    const parked = aws.after(parks('busy', 'wait'));
    await aws.upload(key, gated);
    await aws.door.delivered();
    firstTurn.release();
    await parked;
    await aws.upload('default/_free.yaml', saying('free'));
    const { state, destroys, planId } = await deployed(key, { template: '_free.yaml' });
    expect([state, destroys]).toEqual(['refused', ['handle will be deleted', 'wait will be deleted']]);
    expect(await deployed(key, { apply: planId })).toMatchObject({
      stackStatus: 'UPDATE_COMPLETE',
    });
  });
}
