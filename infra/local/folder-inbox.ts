// A folder in the inbox bucket's place. It is polled, since file watching misses changes on shared drives.
import { renameSync } from 'node:fs';
import { mkdir, readdir, readFile, realpath, stat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { targetOf, Uploads, type Inbox } from '../../lambdas/inbox/uploads.ts';
import type { Engine } from '../../shared/assembly.ts';
import { Refusal } from '../../shared/protocol/refusal.ts';
import type { StorePorts } from '../../shared/store/store-ports.ts';
import { LIMITS } from '../../shared/values/limits.ts';
import { isDiskFull } from './disk-full.ts';
import { ignoring, writeDurably } from './durable-files.ts';
import { InboxLedger, type InboxFile } from './inbox-ledger.ts';

export const INBOX_EVERY_MS = 300;

export class FolderInbox implements Inbox {
  readonly #uploads: Uploads;
  readonly #ledger: InboxLedger;
  /** By key: the sequencer at the last look, and whether it has been handed on. */
  #seen = new Map<string, { sequencer: string; isTaken: boolean }>();
  /** The keys whose stacks have yet to come to rest. */
  readonly #running = new Set<string>();
  readonly #written = new Map<string, string>();

  private constructor(
    engine: Engine,
    private readonly ports: StorePorts,
    private readonly folder: string,
  ) {
    this.#uploads = new Uploads(engine, this);
    this.#ledger = new InboxLedger(ports, engine.setup, this);
  }

  static async open(
    engine: Engine,
    ports: StorePorts,
    folder: string,
    warn: (message: string) => void,
  ): Promise<FolderInbox> {
    await mkdir(folder, { recursive: true });
    const inbox = new FolderInbox(engine, ports, folder);
    for (const key of await inbox.#ledger.begin(await inbox.#list()))
      warn(`It is not known whether ${key} has changed since it was deployed. Put it again to deploy it`);
    return inbox;
  }

  async read(key: string): Promise<Uint8Array | undefined> {
    const path = join(this.folder, key);
    try {
      if (!(await realpath(path)).startsWith((await realpath(this.folder)) + sep))
        throw Object.assign(new Error(), { code: 'it is a link out of the inbox' });
      if ((await stat(path)).size <= LIMITS.bundleSize) return await readFile(path);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'ENOENT') return undefined;
      throw new Refusal('invalid', `${key} could not be read: ${code}`);
    }
    throw new Refusal('invalid', `${key} is past the limit of ${LIMITS.bundleSize} bytes`);
  }

  list(project: string): Promise<string[]> {
    return readdir(join(this.folder, project));
  }

  async write(key: string, text: string): Promise<void> {
    if (this.#written.get(key) === text) return;
    await this.ports.table.flush?.();
    await writeDurably(join(this.folder, key), Buffer.from(text), renameSync);
    this.#written.set(key, text);
  }

  /** Hands on each file that has not changed since the last look, so that none is read half written. */
  async look(): Promise<void> {
    const [before, found] = [this.#seen, await this.#list()];
    this.#seen = new Map(found.map(({ key, sequencer }) => [key, { sequencer, isTaken: false }]));
    const due: InboxFile[] = [];
    for (const upload of found) {
      const seen = before.get(upload.key);
      if (seen?.sequencer !== upload.sequencer) continue;
      this.#seen.set(upload.key, seen);
      if (!seen.isTaken) due.push(upload);
    }
    for (const file of due.sort((a, b) => b.at - a.at)) {
      const { key, sequencer, at } = file;
      this.#seen.set(key, { sequencer, isTaken: true });
      this.#running.add(key);
      await this.#ledger
        .take(file, () => this.#uploads.arrive({ key, sequencer, at }))
        .catch((error: unknown) => {
          if (isDiskFull(error)) this.#seen.delete(key);
          throw error;
        });
    }
    for (const key of this.#running) {
      const target = targetOf(key);
      if (!target || (await this.#uploads.report(target))?.state !== 'running') this.#running.delete(key);
    }
  }

  async #list(): Promise<InboxFile[]> {
    const found: InboxFile[] = [];
    for (const project of await readdir(this.folder)) {
      // Whatever is not a folder that can be read holds no uploads.
      for (const name of await readdir(join(this.folder, project)).catch(() => [])) {
        const key = `${project}/${name}`;
        const file =
          targetOf(key) && (await stat(join(this.folder, key), { bigint: true }).catch(ignoring('ENOENT')));
        // A copy or a move may keep an old modification time, but not an old change time.
        if (file?.isFile())
          found.push({
            key,
            sequencer: file.ctimeNs.toString(16),
            at: Number(file.ctimeMs),
            modifiedAt: file.mtimeNs,
            bornAt: file.birthtimeNs,
          });
      }
    }
    return found;
  }
}
