import { renameSync } from 'node:fs';
import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { checkObjectKey, checkObjectPrefix } from '../../shared/adapters/object-keys.ts';
import type { Objects } from '../../shared/store/ports.ts';
import { ignoring, writeDurably } from './durable-files.ts';

/** Lets `a` and `a/b` both be keys, as on S3. */
const SUFFIX = '.object';

export class FolderObjects implements Objects {
  readonly #directory: string;

  constructor(directory: string) {
    this.#directory = directory;
  }

  async get(key: string): Promise<Uint8Array | undefined> {
    const content = await readFile(this.#fileOf(key)).catch(ignoring('ENOENT'));
    return content && new Uint8Array(content);
  }

  async put(key: string, content: Uint8Array): Promise<void> {
    await writeDurably(this.#fileOf(key), content, renameSync);
  }

  async delete(key: string): Promise<void> {
    await rm(this.#fileOf(key), { force: true });
  }

  async list(prefix: string): Promise<string[]> {
    checkObjectPrefix(prefix);
    const folder = prefix.slice(0, prefix.lastIndexOf('/') + 1);
    const names = await readdir(join(this.#directory, folder), { recursive: true }).catch(ignoring('ENOENT'));
    return (names ?? [])
      .filter((name) => name.endsWith(SUFFIX))
      .map((name) => folder + name.slice(0, -SUFFIX.length).replaceAll('\\', '/'))
      .filter((key) => key.startsWith(prefix))
      .sort();
  }

  #fileOf(key: string): string {
    checkObjectKey(key);
    return join(this.#directory, key + SUFFIX);
  }
}
