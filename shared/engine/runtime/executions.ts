// Starts executions under names that a person can read, and that make a repeated start harmless.
import { createHash } from 'node:crypto';
import pMap from 'p-map';
import type { ScheduledNode } from '../../plan/schedule.ts';
import type { NodeRef, OperationRef } from '../../protocol/workflows.ts';
import type { StackRecord } from '../../state/stack.ts';
import { PARALLEL_CALLS } from '../../store/definitions.ts';
import type { StackData } from '../../store/stack-data.ts';
import type { Host } from './host.ts';
import { wakeOperation } from './wake.ts';

/** An execution's history holds about 1,900 rounds, and retries take some of that. */
export const MOST_ROUNDS = 1000;

/** Of a node that another node starts. Whoever does so gives it the same name. */
export const FIRST_ATTEMPT = 'first';

const READABLE_LENGTH = 60;

function executionName(readable: readonly string[], identity: readonly unknown[]): string {
  const room = Math.floor(READABLE_LENGTH / readable.length) - 1;
  const words = readable.map((word) => word.replace(/[^\w-]+/g, '_').slice(0, room));
  return [...words, createHash('sha256').update(JSON.stringify(identity)).digest('hex').slice(0, 20)].join(
    '-',
  );
}

export function nameOf(ref: OperationRef | NodeRef): string {
  const { stack, stackId, operation, attempt } = ref;
  return 'node' in ref
    ? executionName([stack, ref.resource], [stackId, operation, ref.phase, ref.node, attempt])
    : executionName([stack, ref.action], [stackId, operation, attempt]);
}

export function traceId(rootId: string, epoch: number): string {
  return `${rootId}#${epoch}`;
}

function refOf({ id, project, name, rootId, operation }: StackRecord): OperationRef {
  return {
    stackId: id,
    operation: operation.number,
    attempt: operation.attempt,
    project,
    stack: name,
    action: operation.action,
    trace: traceId(rootId, operation.epoch),
    parent: operation.startedBy,
  };
}

/** Every node of an operation names it. */
const operationNames = new WeakMap<StackRecord, string>();

export function nodeRefOf(
  stack: StackRecord,
  { node, resource, attempt }: Pick<NodeRef, 'node' | 'resource' | 'attempt'>,
): NodeRef {
  const operation = refOf(stack);
  let parent = operationNames.get(stack);
  if (!parent) operationNames.set(stack, (parent = nameOf(operation)));
  return { ...operation, attempt, parent, phase: stack.operation.phase, node, resource };
}

export function startOperation(host: Host, stack: StackRecord): Promise<void> {
  const ref = refOf(stack);
  return host.workflows.start('operation', nameOf(ref), { ref, round: 0 });
}

export function startNode(
  host: Host,
  stack: StackRecord,
  node: Pick<NodeRef, 'node' | 'resource' | 'attempt'>,
): Promise<void> {
  const ref = nodeRefOf(stack, node);
  return host.workflows.start('resource', nameOf(ref), { ref, round: 0 });
}

/** Says that a node is done: starts those that waited only for it, and at the end wakes the operation. */
export async function tellSuccessors(
  host: Host,
  stack: StackRecord,
  data: StackData,
  { next, last }: ScheduledNode,
): Promise<void> {
  const point = `${stack.operation.number}#${stack.operation.phase}`;
  await pMap(
    next,
    async (successor) => {
      if (await data.arrive(`${point}#${successor.node}`, successor))
        await startNode(host, stack, { ...successor, attempt: FIRST_ATTEMPT });
    },
    { concurrency: PARALLEL_CALLS },
  );
  if (last && (await data.arrive(`${point}#end`, last))) await wakeOperation(host, stack.id);
}
