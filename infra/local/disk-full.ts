// While the disk is full, steps wait for room, and whoever asks for them is told why.
import { setTimeout as sleep } from 'node:timers/promises';
import { flagOf } from '../../shared/values/thrown.ts';

const RETRY_MS = 250;
/** LMDB gives ENOSPC as a number. */
const NO_ROOM = new Set<unknown>(['ENOSPC', 'EDQUOT', 'EFBIG', 28]);

export function isDiskFull(error: unknown): boolean {
  return error instanceof Error && (NO_ROOM.has(flagOf(error, 'code')) || isDiskFull(error.cause));
}

export function diskFullMessage(home: string): string {
  return `The disk that holds ${home} is full. Nothing stored is lost, and Calor goes on once there is room`;
}

export class DiskWatch {
  #waiting = 0;
  #failures = 0;
  #isStopped = false;

  constructor(
    /** Throws unless there is room to spare, so that what a step or a request begins can be recorded. */
    private readonly checkRoom: () => void,
    private readonly onFull: () => void,
  ) {}

  get hasWaitingSteps(): boolean {
    return this.#waiting > 0;
  }

  /** Repeats a handler until it has had room. The state machines' own retries would run out. */
  async withRoom<T>(handler: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        this.checkRoom();
        return await handler();
      } catch (error) {
        if (!isDiskFull(error) || this.#isStopped) throw error;
      }
      this.#failures++;
      this.onFull();
      this.#waiting++;
      await sleep(RETRY_MS);
      this.#waiting--;
    }
  }

  /** Whether steps are waiting, and fail again when they next try. */
  async isStalled(): Promise<boolean> {
    const before = this.#failures;
    if (this.hasWaitingSteps) await sleep(2 * RETRY_MS);
    return this.#failures > before;
  }

  stop(): void {
    this.#isStopped = true;
  }
}
