// Bundled by make.js, for which `release/` is the checkout of 0.1.0. It runs in a scratch folder.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, constants } from 'node:zlib';
import { DynamoDBClient, paginateScan } from '@aws-sdk/client-dynamodb';
import { S3Client } from '@aws-sdk/client-s3';
import { FolderObjects } from 'release/infra/local/folder-objects.ts';
import { inProcess } from 'release/infra/local/in-process.ts';
import { openKeyFile } from 'release/infra/local/key-file.ts';
import { LmdbTable } from 'release/infra/local/lmdb-table.ts';
import { hostedApi } from 'release/lambdas/api/hosted.ts';
import { Uploads } from 'release/lambdas/upload/uploads.ts';
import { DynamoTable } from 'release/shared/store/adapters/dynamo-table.ts';
import { S3Objects } from 'release/shared/store/adapters/s3-objects.ts';
import { systemClock, systemRandom } from 'release/shared/store/system.ts';
import { startDynalite } from 'release/test/support/dynalite.ts';
import { clientConfig, diskPlugin, startAws } from './outside.ts';
import { UPLOAD } from './requests.ts';
import { tellStories } from './stories.ts';
import { projectViews, treeViews } from './views.ts';

const [archive, ...endpoints] = process.argv.slice(2);

/** Repeats in `copy`, in order, each write that takes effect in `store`. One run so fills both kinds of storage. */
function mirror(store, copy, methods: Record<string, number>, copied: { all: Promise<unknown> }) {
  for (const [method, unconditional] of Object.entries(methods)) {
    const write = store[method].bind(store);
    store[method] = async (...parts) => {
      const result = await write(...parts);
      if (result !== false)
        copied.all = copied.all.then(() => copy[method](...parts.slice(0, unconditional)));
      return result;
    };
  }
}

async function open([aws, dynamo]: string[], plugin) {
  const [table, objects] = [new LmdbTable('home/table'), new FolderObjects('home/objects')];
  const copied = { all: Promise.resolve() };
  const dynamoTable = new DynamoTable(new DynamoDBClient(clientConfig(dynamo)), 'calor');
  mirror(table, dynamoTable, { put: 1, delete: 1, addToSet: 3 }, copied);
  mirror(objects, new S3Objects(new S3Client(clientConfig(aws)), 'calor'), { put: 2, delete: 1 }, copied);
  // With no `process`, its leases are a Lambda's. format-1.tar.gz has the embedded host's.
  const { engine } = inProcess({
    table,
    objects,
    keys: await openKeyFile('home/key'),
    clock: systemClock,
    random: systemRandom,
    signalBase: () => 'http://localhost',
    cloud: () => clientConfig(aws),
    settings: { plugins: [plugin], account: '123456789012' },
  });
  const app = hostedApi(engine, {}, {});
  const api = async (path: string, body?: object) => {
    const reply = await app.request(path, body && { method: 'POST', body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(`${path}: ${await reply.text()}`);
    return JSON.parse((await reply.text()) || 'null');
  };
  return { engine, project: engine.project('default'), table, copied, api };
}

async function writeAndDie() {
  const written = { disks: {}, sent: {}, urls: {} };
  const calls = new Map();
  const plugin = diskPlugin(written.disks, async (call) => {
    const effect = calls.get(call);
    calls.delete(call);
    await effect?.();
  });
  const { engine, project, table, copied, api } = await open(endpoints, plugin);
  const stall = (reached) => new Promise(() => reached());
  const writes = [];
  const put = table.put.bind(table);
  table.put = async (item, expected) => {
    const write = writes.find(({ parts }) => parts.every((part) => item.body.includes(part)));
    const isWritten = write?.when !== 'before' && (await put(item, expected));
    return write && (isWritten || write.when === 'before') ? stall(write.reached) : isWritten;
  };
  await tellStories({
    ...written,
    project,
    api,
    stallCall: (call) => new Promise((reached) => calls.set(call, () => stall(reached))),
    stallWrite: (when, ...parts) => new Promise((reached) => writes.push({ when, parts, reached })),
    failCall: (call) => calls.set(call, () => Promise.reject(new Error('the disk is in use'))),
    upload: (text) =>
      new Uploads(engine, { read: async () => Buffer.from(text), write: async () => {} }).arrive(UPLOAD),
  });
  await sleep(1000);
  // From here on nothing is written, so that both stores hold the same.
  table.put = table.delete = table.addToSet = () => new Promise(() => {});
  await table.flush();
  await copied.all;
  writeFileSync('written.json', JSON.stringify(written));
  process.kill(process.pid, 'SIGKILL');
}

async function keep() {
  const parameters = { given: { Type: 'String', Value: 'looked up', Tags: [] } };
  const account = { parameters, objects: {} };
  const [aws, dynamo] = [await startAws(account), await startDynalite()];
  const both = [aws.endpoint, dynamo.endpoint];
  const writer = spawn(process.execPath, [...process.argv.slice(1), ...both], { stdio: 'inherit' });
  const [, signal] = await once(writer, 'exit');
  if (signal !== 'SIGKILL') throw new Error('The stories were not told to their end');
  const killedAt = Date.now();
  const written = JSON.parse(readFileSync('written.json', 'utf8'));

  const items = [];
  for await (const page of paginateScan({ client: dynamo.client }, { TableName: 'calor' }))
    items.push(...page.Items);
  // With no sweep, it only reads.
  const { project, api } = await open(both, diskPlugin({}));
  const trees = {};
  for (const { name, id } of await project.stacks({ deleted: true }))
    trees[name] = await treeViews(project, id);
  const shown = { trees, project: await projectViews(project, api) };
  writeFileSync('kept.json', JSON.stringify({ ...written, killedAt, parameters, items, shown }));
  for (const [key, content] of Object.entries(account.objects)) {
    mkdirSync(dirname(`bucket/${key}`), { recursive: true });
    writeFileSync(`bucket/${key}`, content);
  }
  const options = ['--owner=0', '--group=0', '--numeric-owner', '--exclude=lock.mdb'];
  execFileSync('tar', [...options, '-cf', 'all.tar', 'kept.json', 'home', 'bucket']);
  // Unlike gzip's, its window is wide enough to see that the items are there twice.
  const params = { [constants.BROTLI_PARAM_LGWIN]: 24 };
  writeFileSync(archive, brotliCompressSync(readFileSync('all.tar'), { params }));
  process.exit(0);
}

await (endpoints.length > 0 ? writeAndDie() : keep());
