// What counts as a change in an inbox folder.
import { chmodSync, mkdirSync, renameSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { FolderInbox } from '../../infra/local/folder-inbox.ts';
import { Uploads } from '../../lambdas/inbox/uploads.ts';
import { outputsAtRest } from '../plugins/deploy.ts';
import { memoryHost } from '../support/host.ts';
import { scratchPaths } from './scratch.ts';

const freshPath = scratchPaths();
const release = (name: string) => `heat_template_version: 2021-04-16\noutputs: {release: {value: ${name}}}`;

function inboxes() {
  const { engine, options, stop } = memoryHost();
  onTestFinished(stop);
  const folder = freshPath();
  const path = (name: string) => join(folder, 'default', name);
  mkdirSync(path('app'), { recursive: true });
  const stack = () => engine.project('default').stack('demo');
  const warnings: string[] = [];
  return {
    path,
    warnings,
    put: (name: string, text: string) => writeFileSync(path(name), text),
    touch: (name: string) => utimesSync(path(name), new Date(), new Date(Date.now() + 1000)),
    released: async () => (await outputsAtRest(await stack())).release,
    deployByHand: async (name: string) => {
      await outputsAtRest(await stack());
      await (await stack()).update({ template: { file: 't.yaml', text: release(name) } });
    },
    /** As a new `serve` does. Gives what has it look until it has taken all. */
    open: async () => {
      const inbox = await FolderInbox.open(engine, options, folder, (message) => warnings.push(message));
      // The sleep lets the file system's coarse clock move on.
      return () =>
        inbox
          .look()
          .then(() => inbox.look())
          .then(() => sleep(20));
    },
    /** As a release that kept no ledger did. */
    takeByChangeTime: async (name: string) => {
      const { ctimeNs, ctimeMs } = statSync(path(name), { bigint: true });
      const inbox = {
        read: (key: string) => readFile(join(folder, key)),
        write: async () => {},
        list: async () => [],
      };
      const upload = { key: `default/${name}`, sequencer: ctimeNs.toString(16), at: Number(ctimeMs) };
      await new Uploads(engine, inbox).arrive(upload);
      await sleep(20);
    },
  };
}

test.each(['while it serves', 'across a restart'])('only new content is deployed, %s', async (when) => {
  const { open, put, path, touch, released, deployByHand } = inboxes();
  const first = await open();
  const look = async () => (when === 'while it serves' ? first : await open())();
  put('demo.yaml', release('old'));
  await look();
  await deployByHand('new');
  const nonChanges = [
    () => chmodSync(path('demo.yaml'), 0o664),
    () => touch('demo.yaml'),
    () => (put('_copy', release('old')), renameSync(path('_copy'), path('demo.yaml'))),
  ];
  for (const nonChange of nonChanges) {
    nonChange();
    await look();
    expect(await released()).toBe('new');
  }
  const { atime, mtime } = statSync(path('demo.yaml'));
  put('demo.yaml', release('two'));
  utimesSync(path('demo.yaml'), atime, mtime);
  await look();
  expect(await released()).toBe('two');
});

test('a manifest that is put again deploys the changes to the files that it names', async () => {
  const { open, put, path, released } = inboxes();
  const look = await open();
  const putManifest = () => (put('demo.yaml', 'template: app/top.yaml'), look());
  await putManifest();
  put('app/top.yaml', release('one'));
  await putManifest();
  expect(await released()).toBe('one');
  put('app/top.yaml', release('two'));
  chmodSync(path('demo.yaml'), 0o664);
  await look();
  expect(await released()).toBe('one');
  await putManifest();
  expect(await released()).toBe('two');
});

test.each([
  ['left alone', false],
  ['given a new mode', false],
  ['touched', true],
])('a file from before the ledger that was %s is not deployed again', async (what, isDoubtful) => {
  const { open, put, path, touch, released, deployByHand, takeByChangeTime, warnings } = inboxes();
  put('demo.yaml', release('old'));
  await takeByChangeTime('demo.yaml');
  await deployByHand('new');
  if (what === 'given a new mode') chmodSync(path('demo.yaml'), 0o664);
  if (what === 'touched') touch('demo.yaml');
  const look = await open();
  await look();
  chmodSync(path('demo.yaml'), 0o660);
  await look();
  expect([await released(), warnings.length]).toEqual(['new', Number(isDoubtful)]);
  put('demo.yaml', release('two'));
  await look();
  expect(await released()).toBe('two');
});
