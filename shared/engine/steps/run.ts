// Does a node's work, and turns however it ends into the state of its claim.
import { failureFrom, type Failure } from '../../state/failure.ts';
import { withStanding, type ClaimState } from '../../state/resource.ts';
import { Unavailable } from '../../store/unavailable.ts';
import { hiddenTexts, longOnes, scrub } from '../../values/secrets.ts';
import { causeOf } from '../live/contexts.ts';
import { scopeIn } from '../planner/gate.ts';
import { instancesOf, NO_INPUTS } from '../runtime/resource-records.ts';
import { converge } from './converge.ts';
import { ClaimLost, Failed, Paused, Skipped } from './interruptions.ts';
import { refresh } from './refresh.ts';
import { cleanUp } from './remove.ts';
import { isVisit, visit } from './visit.ts';
import { addInstance, setStatus, stageFailure, type Work } from './work.ts';

const END_OF_TIME = Date.UTC(9999, 11, 31);

/** `seconds` is for `waiting`. */
export type Ending = ClaimState & { readonly seconds?: number };

async function doWork(work: Work): Promise<void> {
  const { phase, action } = work.operation;
  if (phase === 'cleanup') return cleanUp(work);
  // It is scheduled only to keep the order of others.
  if (work.node.most === 'none') return;
  const isKept =
    work.operation.scope !== undefined && (await scopeIn(work.live))?.get(work.node.resource) === 'kept';
  if (action === 'REFRESH' || isKept) return refresh(work);
  return isVisit(action) ? visit(work, action) : converge(work);
}

export async function run(work: Work): Promise<Ending> {
  try {
    await doWork(work);
    return { state: 'done' };
  } catch (error) {
    if (error instanceof Unavailable || error instanceof ClaimLost) throw error;
    if (error instanceof Paused)
      return {
        state: 'waiting',
        seconds: error.seconds,
        deadline: error.deadline && Math.min(error.deadline, END_OF_TIME),
      };
    if (error instanceof Skipped) return { state: 'skipped' };
    return {
      state: 'failed',
      failure: error instanceof Failed ? error.failure : await recordMistake(work, error),
    };
  }
}

/** An error that no action threw: a function failed, an update was refused, a plugin is missing. */
async function recordMistake(work: Work, error: unknown): Promise<Failure> {
  const { claimed, node, operation, live } = work;
  const { current } = claimed.record;
  const instance = instancesOf(claimed.record).find(({ key }) => key === (node.instance ?? current?.key));
  const hidden = longOnes([
    ...hiddenTexts(live.stored.spec.parameters),
    ...(live.definition.secretSources ?? []),
  ]);
  const found = failureFrom(error, (text) => causeOf(scrub(text, hidden), instance ?? { inputs: NO_INPUTS }));
  const failure = { ...found, path: [node.resource], at: found.code === 'template' ? found.at : work.at };
  const standing = { status: 'FAILED', failure } as const;
  const creating = operation.action === 'ADOPT' ? 'ADOPT' : 'CREATE';
  if (!instance) {
    const { type } = await live.resolve(() => live.definition.resourceDefinition(node.resource));
    setStatus(work, addInstance(work, { type, implementation: '', inputs: NO_INPUTS }), standing, creating);
  } else if (instance.pending) {
    // One left by an earlier operation may still be running, and is stopped when this operation ends.
    if (instance.pending.operation === operation.number)
      stageFailure(work, instance.key, new Failed(failure), instance.nested ? 'known' : 'unknown');
  } else if (operation.action === 'DELETE') {
    // Its status stays, or the next update would take it to be partly deleted.
    claimed.announce(withStanding({ ...instance, action: 'DELETE' }, standing));
  } else if (instance.status === 'COMPLETE' && instance.action !== 'DELETE') {
    const action = isVisit(operation.action) ? operation.action : 'UPDATE';
    setStatus(work, instance.key, { ...standing, intact: true }, action);
  } else setStatus(work, instance.key, standing);
  return failure;
}
