// Looks over a scheduled phase: ends it, or starts whatever should be running and is not.
import type { ScheduledNode } from '../../plan/schedule.ts';
import type { Verdict } from '../../protocol/workflows.ts';
import { stackFailure } from '../../state/failure.ts';
import type { Operation, Watched } from '../../state/operation.ts';
import type { Claim } from '../../state/resource.ts';
import { inParallel } from '../../store/parallel.ts';
import { loadSchedule } from '../../store/schedules.ts';
import { someOf } from '../../values/text.ts';
import { mayStart, requestStop, type StopRequest } from '../lifecycle/stop.ts';
import { transition } from '../lifecycle/transition.ts';
import type { StoredStack } from '../live/live-stack.ts';
import { FIRST_ATTEMPT } from '../runtime/executions.ts';
import { startInLanes, tellSuccessors, type Running } from '../runtime/lanes.ts';
import { claimOf, isActive } from '../runtime/resource-records.ts';
import { wakeResource } from '../runtime/wake.ts';
import { completePhase, fail, rollBack } from './ending.ts';

/** With no node begun or finished for this long, those that are ready and unclaimed count as lost. */
const STALL_SECONDS = 30;
const LONGEST_WATCH_SECONDS = 120;

interface NodeState extends ScheduledNode {
  readonly node: number;
  readonly claim?: Claim;
}

async function nodeStatesOf(live: StoredStack): Promise<NodeState[]> {
  const { number, phase, schedule = [] } = live.stack.operation;
  const [nodes, records] = await Promise.all([
    loadSchedule(live.data.blobs, schedule),
    schedule.length > 0 ? live.records() : undefined,
  ]);
  return nodes.map((scheduled, node) => ({
    ...scheduled,
    node,
    claim: claimOf(records?.get(scheduled.resource), { operation: number, phase, node }),
  }));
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
  const progress = finished + states.filter(({ claim }) => claim).length;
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
    return operation.watched ? keepGoing(live, open, progress, round) : launch(live, states, open, progress);
  return undefined;
}

/** On taking over, and when nothing that has ended has led to what should follow. */
function mayHaveLostSteps({ watched }: Operation, open: readonly NodeState[], now: number): boolean {
  if (!watched) return true;
  return now >= watched.at + STALL_SECONDS * 1000 && (open.length === 0 || open.some(({ claim }) => !claim));
}

/** A step that died just after its last write is never run again, and has left its events in the record. */
async function writeOutEvents(live: StoredStack, states: readonly NodeState[]): Promise<void> {
  const ended = states.filter(({ claim }) => claim && !isActive(claim));
  const writeOut = async ({ resource }: NodeState) =>
    live.data.addEvents((await live.record(resource))?.outbox ?? []);
  await inParallel(ended, writeOut);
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

function isUnattended({ host }: Running, { claim }: NodeState): boolean {
  return !claim || !host.isLive(claim.lease);
}

/** The state machine waits less than a stall takes between two tries. */
function awaitsRetry({ lease: { givenUpAt = -Infinity } }: Claim, now: number): boolean {
  return now < givenUpAt + STALL_SECONDS * 1000;
}

/** One that has not begun may only be far back in a lane. Under the name that it would get there, it starts once. */
async function start(live: Running, nodes: readonly NodeState[], attempt: string): Promise<void> {
  const abandoned = nodes.flatMap(({ node, claim }) => (claim ? node : []));
  const unclaimed = nodes.flatMap(({ node, claim }) => (claim ? [] : node));
  await startInLanes(live, abandoned, { heads: attempt, rest: attempt });
  await startInLanes(live, unclaimed, { heads: attempt, rest: FIRST_ATTEMPT });
}

/** For the handler that has just stored the schedule. No node can have begun, so it reads no record. */
export async function launchPhase(
  live: Running,
  nodes: readonly ScheduledNode[],
): Promise<Verdict | undefined> {
  const open = nodes.flatMap((scheduled, node) =>
    scheduled.waitsFor.length === 0 ? { ...scheduled, node } : [],
  );
  await start(live, open, live.stack.operation.attempt);
  return rest(live, open, { at: live.host.clock.now(), progress: 0 });
}

/** The first look of an execution, which may have taken over from one that was lost with all its steps. */
async function launch(
  live: StoredStack,
  states: readonly NodeState[],
  open: readonly NodeState[],
  progress: number,
): Promise<Verdict | undefined> {
  const { host, stack } = live;
  const untold = states.filter(
    ({ claim, last, next }) =>
      claim?.state === 'done' && (last || next.some(({ node }) => !states[node]?.claim)),
  );
  const told = await inParallel(untold, (state) => tellSuccessors(live, state));
  const due = new Set([...open, ...told.flat().flatMap((node) => states[node] ?? [])]);
  const unattended = [...due].filter(
    (state) => isUnattended(live, state) && (!state.claim || isActive(state.claim)),
  );
  await start(live, unattended, stack.operation.attempt);
  return rest(live, open, { at: host.clock.now(), progress });
}

/** The watchdog. */
async function keepGoing(
  live: StoredStack,
  open: readonly NodeState[],
  progress: number,
  round: number,
): Promise<Verdict | undefined> {
  const { host, stack } = live;
  const now = host.clock.now();
  const { watched = { at: now, progress }, attempt } = stack.operation;
  const hasProgressed = progress !== watched.progress;
  const isStalled = !hasProgressed && now >= watched.at + STALL_SECONDS * 1000;
  const lost = open.filter(
    (state) => isUnattended(live, state) && (state.claim ? !awaitsRetry(state.claim, now) : isStalled),
  );
  await start(live, lost, `${attempt}.${round}`);
  return rest(live, open, hasProgressed ? { at: now, progress } : watched);
}

async function rest(
  live: Running,
  open: readonly NodeState[],
  watched: Watched,
): Promise<Verdict | undefined> {
  const { host, stack, data } = live;
  const { stop, deadline = Infinity, schedule = [] } = stack.operation;
  const unaware = open.filter(
    ({ claim }) => stop && claim?.state === 'waiting' && claim.stopSeen !== stop.id,
  );
  await inParallel(unaware, ({ resource }) => wakeResource(host, data, resource));
  const now = host.clock.now();
  const interval = Math.min(LONGEST_WATCH_SECONDS, Math.max(STALL_SECONDS, (now - watched.at) / 4000));
  const seconds = Math.max(1, Math.ceil(stop ? interval : Math.min(interval, (deadline - now) / 1000)));
  const isCurrent = await transition(host, stack, {
    progress: { schedule, watched },
    control: { lease: host.lease(seconds) },
  });
  return isCurrent ? { next: 'park', seconds } : undefined;
}
