// Looks over a scheduled phase: ends it, or starts whatever should be running and is not.
import pMap from 'p-map';
import type { ScheduledNode } from '../../plan/schedule.ts';
import type { Verdict } from '../../protocol/workflows.ts';
import { stackFailure } from '../../state/failure.ts';
import type { Operation } from '../../state/operation.ts';
import type { Claim } from '../../state/resource.ts';
import { PARALLEL_CALLS } from '../../store/definitions.ts';
import { loadSchedule } from '../../store/schedules.ts';
import { someOf } from '../../values/text.ts';
import { mayStart, requestStop, type StopRequest } from '../lifecycle/stop.ts';
import { transition } from '../lifecycle/transition.ts';
import type { StoredStack } from '../live/live-stack.ts';
import { startNode, tellSuccessors } from '../runtime/executions.ts';
import { claimOf, isActive } from '../runtime/resource-records.ts';
import { wakeResource } from '../runtime/wake.ts';
import { completePhase, fail, rollBack } from './ending.ts';

/** With no node finished for this long, those that are ready and unclaimed count as lost. */
const STALL_SECONDS = 30;
const LONGEST_WATCH_SECONDS = 120;
/** What one invocation can start at Step Functions' slowest rate. */
const STARTS_IN_A_ROUND = 1000;

interface NodeState extends ScheduledNode {
  readonly node: number;
  readonly claim?: Claim;
  /** The node ahead of it in its lane has yet to begin, and will start it. */
  readonly isQueued: boolean;
}

async function nodeStatesOf(live: StoredStack): Promise<NodeState[]> {
  const { number, phase, schedule = [] } = live.stack.operation;
  const [nodes, records] = await Promise.all([
    loadSchedule(live.data.blobs, schedule),
    schedule.length > 0 ? live.records() : undefined,
  ]);
  const claims = nodes.map(({ resource }, node) =>
    claimOf(records?.get(resource), { operation: number, phase, node }),
  );
  return nodes.map((scheduled, node) => {
    const { ahead } = scheduled;
    return { ...scheduled, node, claim: claims[node], isQueued: ahead !== undefined && !claims[ahead] };
  });
}

/** Gives `undefined` when the operation has changed, and must be looked at again. */
export async function watch(live: StoredStack, round: number): Promise<Verdict | undefined> {
  const { host, stack } = live;
  const { operation } = stack;
  const { stop } = operation;
  const states = await nodeStatesOf(live);
  const isDone = (node: number): boolean => states[node]?.claim?.state === 'done';
  const open = states.filter(({ claim, waitsFor }) =>
    claim ? isActive(claim) : mayStart(operation, waitsFor) && waitsFor.every(isDone),
  );
  const finished = states.filter(({ node }) => isDone(node)).length;
  const now = host.clock.now();
  const request = stop ? undefined : reasonToStop(states, open, now >= (operation.deadline ?? Infinity));

  if (mayHaveLostSteps(operation, open, now)) await writeOutEvents(live, states);

  if (!stop && finished === states.length) await completePhase(live);
  else if (request)
    await requestStop(host, stack.id, request, (latest) => latest.operation.number === operation.number);
  else if (stop && operation.rollsBack && operation.fallback !== undefined) await rollBack(live, stop);
  // Steps that die every time they run must not keep the operation from ending.
  else if (stop && (open.length === 0 || now > stop.interruptAt + 3 * host.leaseSeconds * 1000))
    await fail(live, stop);
  else
    return operation.watched ? keepGoing(live, open, finished, round) : launch(live, states, open, finished);
  return undefined;
}

/** On taking over, and when nothing that has ended has led to what should follow. */
function mayHaveLostSteps({ watched, cursor }: Operation, open: readonly NodeState[], now: number): boolean {
  if (!watched) return cursor === undefined;
  return now >= watched.at + STALL_SECONDS * 1000 && (open.length === 0 || open.some(({ claim }) => !claim));
}

/** A step that died just after its last write is never run again, and has left its events in the record. */
async function writeOutEvents(live: StoredStack, states: readonly NodeState[]): Promise<void> {
  const ended = states.filter(({ claim }) => claim && !isActive(claim));
  const writeOut = async ({ resource }: NodeState) =>
    live.data.addEvents((await live.record(resource))?.outbox ?? []);
  await pMap(ended, writeOut, { concurrency: PARALLEL_CALLS });
}

function reasonToStop(
  states: readonly NodeState[],
  open: readonly NodeState[],
  isLate: boolean,
): StopRequest | undefined {
  const failure = states.find(({ claim }) => claim?.state === 'failed')?.claim?.failure;
  if (failure !== undefined) return { failure };
  if (!isLate) return undefined;
  const names = someOf(open.map(({ resource }) => resource));
  return { failure: stackFailure('timed-out', `Timed out while waiting for ${names}`) };
}

function isUnattended({ host }: StoredStack, { claim, isQueued }: NodeState): boolean {
  return claim ? !host.isLive(claim.lease) : !isQueued;
}

async function start(
  { host, stack }: StoredStack,
  nodes: readonly NodeState[],
  attempt: string,
): Promise<void> {
  await pMap(nodes, ({ node, resource }) => startNode(host, stack, { node, resource, attempt }), {
    concurrency: PARALLEL_CALLS,
  });
}

/** The first look of an execution, which may have taken over from one that was lost with all its steps. */
async function launch(
  live: StoredStack,
  states: readonly NodeState[],
  open: readonly NodeState[],
  finished: number,
): Promise<Verdict | undefined> {
  const { host, stack, data } = live;
  const { cursor = 0, attempt, schedule = [] } = stack.operation;
  const due = open.filter((state) => state.node >= cursor && isUnattended(live, state));
  await start(live, due.slice(0, STARTS_IN_A_ROUND), attempt);
  const next = due[STARTS_IN_A_ROUND];
  if (next) {
    await transition(host, stack, {
      progress: { schedule, cursor: next.node },
      control: { lease: host.lease() },
    });
    return { next: 'wait', seconds: 0 };
  }
  const untold = states.filter(
    ({ claim, last, next }) =>
      claim?.state === 'done' && (last || next.some(({ node }) => !states[node]?.claim)),
  );
  await pMap(untold, (state) => tellSuccessors(host, stack, data, state), {
    concurrency: PARALLEL_CALLS,
  });
  return rest(live, open, { at: host.clock.now(), finished });
}

/** The watchdog. */
async function keepGoing(
  live: StoredStack,
  open: readonly NodeState[],
  finished: number,
  round: number,
): Promise<Verdict | undefined> {
  const { host, stack } = live;
  const now = host.clock.now();
  const { watched = { at: now, finished }, attempt } = stack.operation;
  const hasProgressed = finished !== watched.finished;
  const isStalled = !hasProgressed && now >= watched.at + STALL_SECONDS * 1000;
  const lost = open.filter((state) => isUnattended(live, state) && (state.claim || isStalled));
  await start(live, lost.slice(0, STARTS_IN_A_ROUND), `${attempt}.${round}`);
  return rest(live, open, hasProgressed ? { at: now, finished } : watched);
}

async function rest(
  live: StoredStack,
  open: readonly NodeState[],
  watched: { at: number; finished: number },
): Promise<Verdict | undefined> {
  const { host, stack, data } = live;
  const { stop, deadline = Infinity, schedule = [] } = stack.operation;
  const unaware = open.filter(
    ({ claim }) => stop && claim?.state === 'waiting' && claim.stopSeen !== stop.id,
  );
  await pMap(unaware, ({ resource }) => wakeResource(host, data, resource), { concurrency: PARALLEL_CALLS });
  const now = host.clock.now();
  const interval = Math.min(LONGEST_WATCH_SECONDS, Math.max(STALL_SECONDS, (now - watched.at) / 4000));
  const seconds = Math.max(1, Math.ceil(stop ? interval : Math.min(interval, (deadline - now) / 1000)));
  const isCurrent = await transition(host, stack, {
    progress: { schedule, watched },
    control: { lease: host.lease(seconds) },
  });
  return isCurrent ? { next: 'park', seconds } : undefined;
}
