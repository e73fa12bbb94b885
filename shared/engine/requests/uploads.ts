// Uploads are announced at least once and in no order. Those for one stack are taken one at a time, newest last.
import { stackReason } from '../../protocol/reasons.ts';
import type { Upload, UploadRecord, UploadResult } from '../../state/upload.ts';
import type { Edit } from '../../store/items.ts';
import { Unavailable } from '../../store/unavailable.ts';
import type { Host } from '../runtime/host.ts';

const LONGEST_WAIT_MS = 30_000;
const LOOK_EVERY_MS = 250;
const COPY_MS = 2000;
const NO_UPLOADS: UploadRecord = { sequencers: new Map() };

function isNew({ sequencers, latest }: UploadRecord, { key, sequencer, at }: Upload): boolean {
  const highest = sequencers.get(key);
  if (highest !== undefined && BigInt(`0x${sequencer}`) <= BigInt(`0x${highest}`)) return false;
  return !latest || latest.upload.key === key || latest.upload.at <= at;
}

export class UploadLine {
  readonly #host: Host;
  readonly #change: (edit: Edit<UploadRecord>) => Promise<UploadRecord | undefined>;

  /** @internal */
  constructor(host: Host, project: string, stackName: string) {
    this.#host = host;
    this.#change = (edit) => host.store.changeUploads(project, stackName, edit);
  }

  /** Calls `deploy` unless this upload or a later one has been dealt with. If that throws, it has not been. */
  async take(upload: Upload, deploy: () => Promise<UploadResult>): Promise<void> {
    const id = this.#host.store.ids.hex(8);
    if (!(await this.#claim(upload, id))) return;
    const release = (result?: UploadResult): Promise<unknown> =>
      this.#change((record) => {
        if (record?.holder?.id !== id) return record;
        if (!result) return { ...record, holder: undefined };
        const sequencers = new Map(record.sequencers).set(upload.key, upload.sequencer);
        return { sequencers, latest: { upload, result } };
      });
    let result: UploadResult | undefined;
    try {
      result = await deploy();
    } finally {
      await release(result);
    }
  }

  /** Files that are copied together arrive in no set order. */
  async waitForOthers({ at }: Upload): Promise<void> {
    const left = Math.min(COPY_MS, at + COPY_MS - this.#host.clock.now());
    if (left > 0) await this.#host.sleep(left);
  }

  /** The last upload that was dealt with. Its result is final once its stack has been seen at rest. */
  async latest(): Promise<UploadRecord['latest']> {
    const record = await this.#change(async (record) => {
      const { state, stackId } = record?.latest?.result ?? {};
      const stack = state === 'running' && stackId ? await this.#host.store.stack(stackId) : undefined;
      if (!record?.latest || record.holder || !stack || stack.status === 'IN_PROGRESS') return record;
      const stackStatus = `${stack.action}_${stack.status}`;
      const isDeployed = stackStatus === 'CREATE_COMPLETE' || stackStatus === 'UPDATE_COMPLETE';
      const result: UploadResult = {
        state: isDeployed ? 'succeeded' : 'failed',
        message: stackReason(stack),
        stackId,
        stackStatus,
        failure: stack.failure,
      };
      return { ...record, latest: { ...record.latest, result } };
    });
    return record?.latest;
  }

  async #claim(upload: Upload, id: string): Promise<boolean> {
    const host = this.#host;
    const giveUpAt = host.clock.now() + LONGEST_WAIT_MS;
    for (;;) {
      const record = await this.#change((before) => {
        const record = before ?? NO_UPLOADS;
        const isFree = !record.holder || !host.isLive(record.holder.lease);
        return isFree && isNew(record, upload) ? { ...record, holder: { id, lease: host.lease() } } : before;
      });
      if (record?.holder?.id === id) return true;
      if (record && !isNew(record, upload)) return false;
      if (host.clock.now() > giveUpAt)
        throw new Unavailable('Another upload for the stack is being dealt with');
      await host.sleep(LOOK_EVERY_MS);
    }
  }
}
