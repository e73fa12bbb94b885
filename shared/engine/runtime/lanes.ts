// Nodes that are ready together start in lanes, each node starting the next in its own, so that a stack goes at the
// pace of the host. A lane travels in its execution's input. One that is lost leaves its nodes to the watchdog.
import type { ScheduledNode } from '../../plan/schedule.ts';
import type { Lane } from '../../protocol/workflows.ts';
import type { StackRecord } from '../../state/stack.ts';
import { inParallel } from '../../store/parallel.ts';
import { loadNode } from '../../store/schedules.ts';
import type { StackData } from '../../store/stack-data.ts';
import { guardPort } from '../../store/unavailable.ts';
import { FIRST_ATTEMPT, startNode } from './executions.ts';
import type { Host } from './host.ts';
import { wakeOperation } from './wake.ts';

/** What one invocation opens. */
const FIRST_LANES = 100;
/** By default Step Functions starts 150 or 300 executions a second, which this many reach if each calls a cloud. */
const MOST_LANES = 200;
/** A lane may divide after each stretch, if it has another ahead: less would not pay for a cold start. */
const NODES_IN_A_STRETCH = 8;
/** The rest is for the API, and for steps that have left their lanes and poll. */
const SHARE_OF_HOST = 0.75;

export interface Running {
  readonly host: Host;
  readonly stack: StackRecord;
  readonly data: StackData;
}

/** An equal share for every operation that is running, in this tree or any other. */
async function lanesAllowed({ host, stack }: Running): Promise<number> {
  const { concurrency } = host.options;
  if (!concurrency) return FIRST_LANES;
  const all = Math.ceil((await guardPort({ concurrency }).concurrency()) * SHARE_OF_HOST);
  // Its ancestors are waiting for it.
  const sharers = Math.max(1, (await host.store.markers(all + stack.depth)).length - stack.depth);
  return Math.max(1, Math.floor(all / sharers));
}

export function scheduledNode({ stack, data }: Running, node: number): Promise<ScheduledNode> {
  return loadNode(data.blobs, stack.operation.schedule ?? [], node);
}

async function start(running: Running, node: number, attempt: string, lane: Lane | undefined): Promise<void> {
  const { resource } = await scheduledNode(running, node);
  await startNode(running.host, running.stack, { node, resource, attempt, lane });
}

/** The lane as the node at `index` of the queue has it, unless that is its last. */
function behind(index: number, queued: number, lane: Omit<Lane, 'next'>): Lane | undefined {
  const next = index + lane.stride;
  return next < queued ? { ...lane, next } : undefined;
}

export interface Attempts {
  /** Of the first node in each lane. */
  readonly heads: string;
  readonly rest: string;
}

const FIRST_ATTEMPTS: Attempts = { heads: FIRST_ATTEMPT, rest: FIRST_ATTEMPT };

/** If all can start at once, the first takes `spare` with it. Gives that back otherwise. */
export async function startInLanes(
  running: Running,
  nodes: readonly number[],
  { heads, rest }: Attempts = FIRST_ATTEMPTS,
  spare?: Lane,
): Promise<Lane | undefined> {
  if (nodes.length === 0) return spare;
  const stride = nodes.length === 1 ? 1 : Math.min(FIRST_LANES, await lanesAllowed(running));
  const queue = nodes.length > stride ? await running.data.blobs.put(nodes) : undefined;
  const laneOf = (index: number): Lane | undefined => {
    if (queue) return behind(index, nodes.length, { queue, stride, attempt: rest });
    return index === 0 ? spare : undefined;
  };
  await inParallel(nodes.slice(0, stride), (node, index) => start(running, node, heads, laneOf(index)));
  return queue ? spare : undefined;
}

/** Starts the next node of a lane, or the next two if there is now room for twice the lanes. */
export async function moveOn(
  running: Running,
  { next, ...lane }: Lane,
  mayStart: (node: ScheduledNode) => boolean,
): Promise<void> {
  const nodes = await running.data.blobs.get<number[]>(lane.queue);
  const { stride, attempt } = lane;
  const divides =
    Math.floor(next / stride) % NODES_IN_A_STRETCH === 0 &&
    next + NODES_IN_A_STRETCH * stride < nodes.length &&
    2 * stride <= MOST_LANES &&
    2 * stride <= (await lanesAllowed(running));
  const onward = { ...lane, stride: divides ? 2 * stride : stride };
  await inParallel(divides ? [next, next + stride] : [next], async (index) => {
    const node = nodes[index];
    if (node !== undefined && mayStart(await scheduledNode(running, node)))
      await start(running, node, attempt, behind(index, nodes.length, onward));
  });
}

/** Says that a node is done. Gives the nodes that waited only for that, and at the end wakes the operation. */
export async function tellSuccessors(
  { host, stack, data }: Running,
  { next, last }: ScheduledNode,
): Promise<number[]> {
  const point = `${stack.operation.number}#${stack.operation.phase}`;
  const ready = await inParallel(next, async ({ node, peers = [], ...slot }) =>
    (await data.arrive(`${point}#${node}`, slot)) ? [node, ...peers] : [],
  );
  if (last && (await data.arrive(`${point}#end`, last))) await wakeOperation(host, stack.id);
  return ready.flat();
}
