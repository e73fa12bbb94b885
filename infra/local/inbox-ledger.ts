// What each file of an inbox folder held when it was last taken. A file's times change for many other reasons.
import { createHash } from 'node:crypto';
import { requestFrom } from '../../lambdas/inbox/request.ts';
import { targetOf, type Inbox } from '../../lambdas/inbox/uploads.ts';
import type { Setup } from '../../shared/check/submission.ts';
import type { Upload } from '../../shared/state/upload.ts';
import { Items } from '../../shared/store/items.ts';
import type { StorePorts } from '../../shared/store/store-ports.ts';
import { Store } from '../../shared/store/store.ts';
import { UNKNOWN } from '../../shared/values/values.ts';

export interface InboxFile extends Upload {
  /** In nanoseconds. Neither changes with the mode or the owner. */
  readonly modifiedAt: bigint;
  readonly bornAt: bigint;
}

interface Entry {
  readonly modifiedAt: bigint;
  /** Digests. Both are absent if it has never been read. */
  readonly own?: string;
  readonly withReferences?: string;
}

const PARTITION = 'inbox';
/** No file has this key. Its entry says that the ledger has been begun. */
const BEGUN = { pk: PARTITION, sk: 'begun' };

function digestOf(content: Uint8Array | string): string {
  return createHash('sha256').update(content).digest('hex');
}

export class InboxLedger {
  readonly #store: Store;
  readonly #entries: Items<Entry>;

  constructor(
    ports: StorePorts,
    private readonly setup: Setup,
    private readonly inbox: Inbox,
  ) {
    this.#store = new Store(ports);
    const { ids, retentionSeconds } = this.#store;
    this.#entries = new Items({ table: ports.table, clock: ports.clock, ids, retentionSeconds });
  }

  /** Calls `deploy` if the file's content is new, or it has been put again and a file that it names is. */
  async take({ key, modifiedAt }: InboxFile, deploy: () => Promise<unknown>): Promise<void> {
    const before = await this.#entries.get({ pk: PARTITION, sk: key });
    const now = await this.#digests(key);
    const isPutAgain = before?.modifiedAt !== modifiedAt;
    const isNew =
      now && before?.own !== undefined
        ? now.own !== before.own || (isPutAgain && now.withReferences !== before.withReferences)
        : isPutAgain || (now !== undefined && before?.withReferences === undefined);
    if (isNew) await deploy();
    if (isNew || isPutAgain)
      await this.#entries.put({ pk: PARTITION, sk: key }, { ...before, ...now, modifiedAt });
  }

  /**
   * A home with no ledger knows its uploads only by their change times. Enters the files that it has taken,
   * and gives the keys of those that may or may not have changed since: they wait to be put again.
   */
  async begin(files: readonly InboxFile[]): Promise<string[]> {
    if (await this.#entries.get(BEGUN)) return [];
    const doubtful: string[] = [];
    for (const { key, modifiedAt, bornAt } of files) {
      const takenAt = await this.#takenAt(key);
      if (takenAt === undefined) continue;
      const isSame = modifiedAt <= takenAt && bornAt <= takenAt;
      if (!isSame) doubtful.push(key);
      const digests = isSame ? await this.#digests(key) : undefined;
      await this.#entries.put({ pk: PARTITION, sk: key }, { modifiedAt, withReferences: '', ...digests });
    }
    await this.#entries.put(BEGUN, { modifiedAt: 0n });
    return doubtful;
  }

  /** A file that lost to a later one for the same stack counts as taken with that one. */
  async #takenAt(key: string): Promise<bigint | undefined> {
    const target = targetOf(key);
    const record = target && (await this.#store.changeUploads(target.project, target.stack, (same) => same));
    const sequencer = record?.sequencers.get(key) ?? record?.latest?.upload.sequencer;
    return sequencer === undefined ? undefined : BigInt(`0x${sequencer}`);
  }

  async #digests(key: string): Promise<Omit<Entry, 'modifiedAt'> | undefined> {
    const target = targetOf(key);
    const bytes = await this.inbox.read(key).catch(() => undefined);
    if (!target || !bytes) return undefined;
    const { project, stack: name } = target;
    const read = new Set<string>();
    const beside = async (path: string): Promise<Uint8Array | undefined> => {
      const content = await this.inbox.read(`${project}/${path}`);
      if (content) read.add(`${path} ${digestOf(content)}`);
      return content;
    };
    const file = key.slice(project.length + 1);
    // Its mistakes are reported when it is deployed.
    await requestFrom(this.setup, { project, name, id: UNKNOWN }, { file, bytes, beside }).catch(
      () => undefined,
    );
    return { own: digestOf(bytes), withReferences: digestOf([...read].sort().join('\n')) };
  }
}
