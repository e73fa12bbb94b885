// A cloud that is a folder: its regions are subfolders, and its resources are files.
import { mkdir, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ActionContext, CloudPlugin, Finished, Plugin, ResourcePlugin } from 'calor-engine';

interface Folders {
  pathOf(id: string): string;
}

declare module 'calor-engine' {
  interface Clouds {
    readonly folders: Folders;
  }
}

const cloud: CloudPlugin<Folders> = {
  name: 'folders',
  defaults: { region: 'north', account: 'nobody' },
  async connect({ root, region = 'north' }) {
    if (typeof root !== 'string' || typeof region !== 'string') throw new Error('"root" must name a folder');
    await mkdir(join(root, region), { recursive: true });
    const account = await realpath(root);
    return {
      region,
      account,
      access: (project, where) => ({ pathOf: (id) => join(account, where, `${project}-${id}`) }),
      isLocal: () => true,
    };
  },
  classify(error) {
    const { code, path } = Object(error) as { code?: unknown; path?: unknown };
    // It is asked about every plugin's errors.
    if (typeof path !== 'string' || !path.endsWith('.note')) return undefined;
    return code === 'ENOENT' ? 'gone' : code === 'EBUSY' ? 'retry' : undefined;
  },
};

async function write({
  folders,
  properties,
  token,
  physicalId = `${token}.note`,
}: ActionContext): Promise<Finished> {
  const path = folders.pathOf(physicalId);
  await writeFile(path, properties.string('text') ?? '');
  return { done: true, physicalId, attributes: { path } };
}

const note: ResourcePlugin = {
  type: 'Folders::Note',
  needsCloud: 'folders',
  properties: { text: { type: 'string', required: true, update: 'in-place' } },
  attributes: { path: { type: 'string' } },
  create: write,
  update: write,
  async read({ folders, properties, physicalId = '' }): Promise<Finished> {
    const text = await readFile(folders.pathOf(physicalId), 'utf8');
    return text === properties.string('text') ? { done: true } : { done: true, drift: { text } };
  },
  async delete({ folders, physicalId = '' }) {
    await rm(folders.pathOf(physicalId), { force: true });
    return { done: true };
  },
  simulate: ({ name }) => ({ attributes: { path: `/nowhere/${name}.note` } }),
};

export default { name: 'folders', clouds: [cloud], resources: [note] } satisfies Plugin;
