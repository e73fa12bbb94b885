// Does a node's work, and turns however it ends into the state of its claim.
import { hiddenTexts, scrub } from '../../values/secrets.ts';
import type { Claim } from '../../state/records.ts';
import { Unavailable } from '../../store/unavailable.ts';
import { isTemplateError, messageOf, positionText } from '../../values/diagnostics.ts';
import { causeOf, shortened } from '../live/contexts.ts';
import { instancesOf, NO_INPUTS } from '../runtime/resource-records.ts';
import { converge } from './converge.ts';
import { Failed, ClaimLost, Paused, Skipped } from './interruptions.ts';
import { refresh } from './refresh.ts';
import { cleanUp } from './remove.ts';
import { isVisit, visit } from './visit.ts';
import { addInstance, failure, setStatus, type Work } from './work.ts';
import { scopeIn } from '../planner/gate.ts';

const END_OF_TIME = Date.UTC(9999, 11, 31);

export interface Ending extends Pick<Claim, 'state' | 'failure' | 'deadline'> {
  /** For `waiting`. */
  readonly seconds?: number;
}

async function doWork(work: Work): Promise<void> {
  const { phase, action } = work.operation;
  if (phase === 'cleanup') return cleanUp(work);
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
    const failed = error instanceof Failed ? error : await recordMistake(work, error);
    return { state: 'failed', failure: await located(work, failed) };
  }
}

/** An error that no action threw: a function failed, an update was refused, a plugin is missing. */
async function recordMistake(work: Work, error: unknown): Promise<Failed> {
  const { claimed, node, operation, live } = work;
  const { current } = claimed.record;
  const instance = instancesOf(claimed.record).find(({ key }) => key === (node.instance ?? current?.key));
  const failed = new Failed(
    causeOf(
      scrub(messageOf(error), hiddenTexts(live.stored.spec.parameters)),
      instance ?? { inputs: NO_INPUTS },
    ),
    isTemplateError(error) ? 'placed' : 'plain',
  );
  const creating = operation.action === 'ADOPT' ? 'ADOPT' : 'CREATE';
  if (!instance) {
    const { type } = await live.resolve(() => live.definition.resourceDefinition(node.resource));
    setStatus(
      work,
      addInstance(work, { type, implementation: '', inputs: NO_INPUTS }),
      'FAILED',
      failed.message,
      creating,
    );
  } else if (instance.pending) {
    // One left by an earlier operation may still be running, and is stopped when this operation ends.
    if (instance.pending.operation === operation.number)
      failure(work, instance.key, failed, instance.nested ? 'known' : 'unknown');
  } else if (operation.action === 'DELETE') {
    // Its status stays, or the next update would take it to be partly deleted.
    claimed.announce({ ...instance, action: 'DELETE', status: 'FAILED', reason: failed.message });
  } else if (instance.status === 'COMPLETE' && instance.action !== 'DELETE') {
    claimed.changeInstance(instance.key, (latest) => ({ ...latest, intact: true }));
    setStatus(
      work,
      instance.key,
      'FAILED',
      failed.message,
      isVisit(operation.action) ? operation.action : 'UPDATE',
    );
  } else setStatus(work, instance.key, 'FAILED', failed.message);
  return failed;
}

/** `resources.app.resources.db (app.yaml:12:3): the cause`. */
async function located({ live, node }: Work, { message, form }: Failed): Promise<string> {
  const path = `resources.${node.resource}`;
  if (form === 'nested') return shortened(`${path}.${message}`);
  const at =
    form === 'plain'
      ? await live.resolve(() => live.definition.template.resources.get(node.resource)?.at)
      : undefined;
  return shortened(`${path}${at ? ` (${positionText(at)})` : ''}: ${message}`);
}
