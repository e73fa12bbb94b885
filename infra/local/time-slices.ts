// A home's table answers without I/O, so a long plan would keep every timer and request waiting.
import { setImmediate } from 'node:timers/promises';
import type { Clock } from '../../shared/store/ports.ts';

const SLICE_MS = 50;

/** Gives a function that lets the event loop turn, if that has not been done for a while. */
export function timeSliced(clock: Clock): () => Promise<void> | undefined {
  let sliceStart = clock.now();
  const turn = async (): Promise<void> => {
    await setImmediate();
    sliceStart = clock.now();
  };
  return () => (Math.abs(clock.now() - sliceStart) < SLICE_MS ? undefined : turn());
}
