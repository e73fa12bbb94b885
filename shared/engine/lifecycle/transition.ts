import type { Operation, StackRecord } from '../../state/records.ts';
import type { Host } from '../runtime/host.ts';

/** Whether nothing has happened that would change what a handler decided on seeing `seen`. */
export function standsAs(seen: Operation, latest: Operation): boolean {
  const facts = ({ number, attempt, phase, schedule, stop, ended }: Operation): string =>
    [number, attempt, phase, schedule === undefined, stop?.id, ended?.id].join();
  return facts(seen) === facts(latest);
}

/** Changes the stack unless its operation has moved on since `seen`; false if it has. */
export async function transition(
  host: Host,
  seen: StackRecord,
  operation: Partial<Operation>,
  stack: Partial<StackRecord> = {},
): Promise<boolean> {
  let isApplied = false;
  await host.store.changeStack(seen.id, (latest) => {
    isApplied = latest !== undefined && standsAs(seen.operation, latest.operation);
    return latest && isApplied
      ? { ...latest, ...stack, operation: { ...latest.operation, ...operation } }
      : latest;
  });
  return isApplied;
}
