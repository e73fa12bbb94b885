import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { KMSClient } from '@aws-sdk/client-kms';
import { S3Client } from '@aws-sdk/client-s3';
import { SFNClient } from '@aws-sdk/client-sfn';
import { expect, onTestFinished, test } from 'vitest';
import { StepFunctionsWorkflows } from '../../shared/adapters/step-functions.ts';
import { KmsKeys } from '../../shared/adapters/kms-keys.ts';
import { S3Objects } from '../../shared/adapters/s3-objects.ts';

/** A client of a loopback server that gives these replies in turn. */
async function mock(Client, ...replies) {
  const requests = [];
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      requests.push({ url: request.url, body });
      const [status, reply] = replies.shift();
      response.writeHead(status).end(typeof reply === 'string' ? reply : JSON.stringify(reply));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const client = new Client({ endpoint: `http://127.0.0.1:${server.address().port}`, forcePathStyle: true });
  onTestFinished(() => {
    client.destroy();
    server.close();
  });
  return { client, requests };
}

const refusal = (__type) => [400, { __type }];

test('S3Objects follows pages, and tells a missing object from a missing bucket', async () => {
  const page = (key, more = '') => [
    200,
    `<ListBucketResult><Contents><Key>${key}</Key></Contents>${more}</ListBucketResult>`,
  ];
  const missing = (code) => [404, `<Error><Code>${code}</Code></Error>`];
  const { client, requests } = await mock(
    S3Client,
    page('a/1', '<NextContinuationToken>more</NextContinuationToken>'),
    page('a/2'),
    [200, ''],
    [200, 'A'],
    missing('NoSuchKey'),
    missing('NoSuchBucket'),
  );
  const objects = new S3Objects(client, 'bucket');
  expect(await objects.list('a/')).toEqual(['a/1', 'a/2']);
  await objects.put('a/1', Uint8Array.of(65));
  expect(requests.slice(1)).toMatchObject([
    { url: expect.stringContaining('continuation-token=more') },
    { body: 'A' },
  ]);
  expect([...(await objects.get('a/1'))]).toEqual([65]);
  expect(await objects.get('a/3')).toBeUndefined();
  await expect(objects.get('a/3')).rejects.toMatchObject({ name: 'NoSuchBucket' });
});

test('KmsKeys binds a key to its stack', async () => {
  const made = [200, { Plaintext: 'AQ==', CiphertextBlob: 'Ag==' }];
  const { client, requests } = await mock(
    KMSClient,
    made,
    made,
    refusal('InvalidCiphertextException'),
    refusal('DisabledException'),
  );
  const keys = new KmsKeys(client, 'key');
  const { plain, wrapped } = await keys.create('s');
  expect(await keys.unwrap('s', wrapped)).toEqual(plain);
  const bound = { KeyId: 'key', EncryptionContext: { stackId: 's' } };
  expect(requests.map(({ body }) => JSON.parse(body))).toEqual([
    { ...bound, KeySpec: 'AES_256' },
    { ...bound, CiphertextBlob: 'Ag==' },
  ]);
  await expect(keys.unwrap('t', wrapped)).rejects.toThrow('damaged');
  await expect(keys.unwrap('s', wrapped)).rejects.toMatchObject({ name: 'DisabledException' });
});

test('StepFunctionsWorkflows ignores repeated starts and spent tokens, and nothing else', async () => {
  const spent = ['TaskTimedOut', 'TaskDoesNotExist', 'InvalidToken'];
  const { client, requests } = await mock(
    SFNClient,
    ...['ExecutionAlreadyExists', ...spent, 'InvalidName', 'InvalidOutput'].map(refusal),
  );
  const workflows = new StepFunctionsWorkflows(client, { operation: 'arn:o', resource: 'arn:r' });
  await workflows.start('resource', 'n', { round: 0 });
  for (const token of spent) await workflows.wake(token);
  expect(JSON.parse(requests[0].body)).toEqual({ stateMachineArn: 'arn:r', name: 'n', input: '{"round":0}' });
  await expect(workflows.start('operation', 'n', {})).rejects.toMatchObject({ name: 'InvalidName' });
  await expect(workflows.wake('t')).rejects.toMatchObject({ name: 'InvalidOutput' });
});
