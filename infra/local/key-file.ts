import { Buffer } from 'node:buffer';
import { createHash } from 'node:crypto';
import { existsSync, linkSync, readFileSync } from 'node:fs';
import { KEY_BYTES, MasterKeys } from '../../shared/adapters/master-keys.ts';
import type { Keys } from '../../shared/store/ports.ts';
import { systemRandom } from '../../shared/store/system.ts';
import { ignoring, writeDurably } from './durable-files.ts';

/** Format, key and checksum. The checksum stops a damaged key from being used to wrap new ones. */
function lineOf(key: Uint8Array): string {
  const checksum = createHash('sha256').update(key).digest('hex').slice(0, 8);
  return `calor-key-1 ${Buffer.from(key).toString('hex')} ${checksum}`;
}

/** Makes the file if there is none. Processes that race to do so all get the winner's key. */
export async function openKeyFile(path: string): Promise<Keys> {
  if (!existsSync(path)) {
    await writeDurably(path, Buffer.from(`${lineOf(systemRandom(KEY_BYTES))}\n`), linkSync).catch(
      ignoring('EEXIST'),
    );
  }
  const line = readFileSync(path, 'utf8').trim();
  const key = Buffer.from(line.split(' ')[1] ?? '', 'hex');
  if (key.length !== KEY_BYTES || line !== lineOf(key)) {
    throw new Error(`The key file ${path} is damaged. Restore it from a backup: stored stacks need its key.`);
  }
  return new MasterKeys(key, systemRandom);
}
