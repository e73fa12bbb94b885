import { addAbortListener } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

/** `until` cuts it short. Its timer goes then too, since Node warns of more than ten that listen to one signal. */
export async function pause(milliseconds: number, signal: AbortSignal, until?: Promise<void>): Promise<void> {
  const over = new AbortController();
  const listening = addAbortListener(signal, () => over.abort());
  const slept = sleep(milliseconds, undefined, { signal: over.signal });
  try {
    await Promise.race(until ? [slept, until] : [slept]);
  } finally {
    listening[Symbol.dispose]();
    over.abort();
  }
  signal.throwIfAborted();
}
