// The handlers behind the two state machines and the schedule.
import type { Engine } from '../shared/assembly.ts';
import { nameOf } from '../shared/engine/runtime/executions.ts';
import type { Invocation, NodeRef, OperationRef, Verdict } from '../shared/protocol/workflows.ts';
import { log, logError } from './runtime/log.ts';

export async function takeTurn<Ref extends OperationRef | NodeRef>(
  event: Invocation<Ref>,
  handle: (event: Invocation<Ref>) => Promise<Verdict>,
): Promise<Verdict> {
  const { ref, round, token } = event;
  const { project, stack, stackId, action } = ref;
  const resource = 'resource' in ref ? ref.resource : undefined;
  const fields = { project, stack, stackId, resource, action, execution: nameOf(ref), round };
  try {
    const verdict = await handle(event);
    const message = 'result' in verdict ? verdict.result : `Looking again within ${verdict.seconds} s`;
    if (token === undefined) log(verdict.next === 'failed' ? 'ERROR' : 'INFO', message, fields);
    return verdict;
  } catch (error) {
    logError(error, fields);
    throw error;
  }
}

/** The alarm for lost operations counts `revived` in this line. */
export async function sweep(engine: Engine): Promise<void> {
  log('INFO', 'Swept', await engine.sweep());
  // Last, so that running out of time here delays no revival.
  const trees = await engine.tidy();
  if (trees > 0) log('INFO', 'Tidied', { trees });
}
