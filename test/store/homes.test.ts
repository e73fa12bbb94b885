// What a release has stored must open, whole, in every later one.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fromJs } from 'calor-engine';
import { describe, expect, onTestFinished, test } from 'vitest';
import { FolderObjects } from '../../infra/local/folder-objects.ts';
import { openKeyFile } from '../../infra/local/key-file.ts';
import { LmdbTable } from '../../infra/local/lmdb-table.ts';
import { FORMAT_VERSION } from '../../shared/store/format.ts';
import { systemClock } from '../../shared/store/system.ts';
import { outputsAtRest } from '../plugins/deploy.ts';
import { memoryHost } from '../support/host.ts';
import { scratchPaths } from './scratch.ts';

const freshPath = scratchPaths();
/** A format joins these when it is released, with a home from homes/make.sh. */
const RELEASED_FORMATS = [1];

/** Opens a kept home a moment after it was made. */
async function open(format: number) {
  const folder = freshPath();
  mkdirSync(folder);
  execFileSync('tar', [
    '-xzf',
    fileURLToPath(new URL(`homes/format-${format}.tar.gz`, import.meta.url)),
    '-C',
    folder,
  ]);
  const file = (name: string) => join(folder, 'home', name);
  const shift = Number(readFileSync(file('made-at'), 'utf8')) + 2000 - Date.now();
  const table = new LmdbTable(file('table'));
  const { engine, stop } = memoryHost({
    table,
    objects: new FolderObjects(file('objects')),
    keys: await openKeyFile(file('key')),
    clock: { ...systemClock, now: () => Date.now() + shift },
    process: 'later',
  });
  onTestFinished(() => stop().then(() => table.close()));
  const project = engine.project('default');
  const outputsOf = async (name: string) => outputsAtRest(await project.stack(name));
  return {
    engine,
    project,
    outputsOf,
    table,
    outputsThen: JSON.parse(readFileSync(file('outputs.json'), 'utf8')),
  };
}

describe.each(RELEASED_FORMATS)('a home in format %i', (format) => {
  test('shows its stacks, outputs and events', async () => {
    const { project, outputsOf, outputsThen } = await open(format);
    const stacks = await project.stacks({ deleted: true });
    expect(
      Object.fromEntries(stacks.map(({ name, action, status }) => [name, `${action}_${status}`])),
    ).toEqual({
      demo: 'UPDATE_COMPLETE',
      gone: 'DELETE_COMPLETE',
      failed: 'CREATE_FAILED',
      waiting: 'CREATE_IN_PROGRESS',
    });
    expect(await outputsOf('demo')).toEqual(outputsThen);
    expect(await (await project.stack('demo')).events({ depth: 1, resource: 'address' })).toContainEqual(
      expect.objectContaining({ action: 'UPDATE' }),
    );
  });

  test('plans no change, restores its snapshot, and deletes', async () => {
    const { project, outputsOf, outputsThen } = await open(format);
    const stack = await project.stack('demo');
    expect(new Set((await stack.plan({ existing: true })).resources.map(({ change }) => change))).toEqual(
      new Set(['none']),
    );
    await stack.restore((await stack.snapshots())[0]!.id);
    expect(await outputsOf('demo')).toEqual({ ...outputsThen, address: 'https://web.example.com' });
    await stack.delete();
    await outputsOf(stack.view.id);
    await expect(project.stack('demo')).rejects.toMatchObject({ kind: 'not-found' });
  });

  test('mends its failed stack, and finishes its running one', async () => {
    const { engine, project, outputsOf } = await open(format);
    await (await project.stack('failed')).update({ existing: true, parameters: new Map([['fail', false]]) });
    expect(await outputsOf('failed')).toEqual({ members: ['member 0', 'member 1'] });
    await engine.sweep();
    await (await project.stack('waiting')).signal('handle', fromJs({ id: 'late', data: 2 }));
    expect(await outputsOf('waiting')).toEqual({ data: '{"early": 1, "late": 2}' });
  });
});

test('a newer format is refused by name', async () => {
  const { project, table } = await open(RELEASED_FORMATS.at(-1)!);
  const item = (await table.get({ pk: 'names#default', sk: 'demo' }))!;
  await table.put({ ...item, body: item.body.replace(/^\d+/, String(FORMAT_VERSION + 1)) });
  await expect(project.stack('demo')).rejects.toThrow(`format ${FORMAT_VERSION + 1}, from a newer Calor`);
});
