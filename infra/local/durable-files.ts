// Files that only their owner can read, and that appear whole or not at all. Only the waits for the disk leave the
// thread: each call that does so waits its turn again, behind all the steps that are running.
import { randomUUID } from 'node:crypto';
import { closeSync, fsync, mkdirSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';

/** For `catch`: turns one error code into `undefined`. */
export function ignoring(code: string): (error: NodeJS.ErrnoException) => undefined {
  return (error) => {
    if (error.code !== code) throw error;
  };
}

async function flush(path: string, content?: Uint8Array): Promise<void> {
  const file = openSync(path, content ? 'wx' : 'r', 0o600);
  try {
    if (content) writeFileSync(file, content);
    await promisify(fsync)(file);
  } finally {
    closeSync(file);
  }
}

/** Writes a draft beside `path`, which `publish` gives its name: `renameSync` replaces, `linkSync` refuses to. */
export async function writeDurably(
  path: string,
  content: Uint8Array,
  publish: (draft: string, path: string) => void,
): Promise<void> {
  const folder = dirname(resolve(path));
  const firstMade = mkdirSync(folder, { recursive: true, mode: 0o700 });
  const draft = join(folder, `.${randomUUID()}.draft`);
  try {
    await flush(draft, content);
    publish(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
  // Windows cannot flush a folder.
  if (process.platform === 'win32') return;
  const highestChanged = firstMade === undefined ? folder : dirname(firstMade);
  const changed = [folder];
  for (let above = folder; above.length > highestChanged.length;) changed.push((above = dirname(above)));
  await Promise.all(changed.map((one) => flush(one)));
}
