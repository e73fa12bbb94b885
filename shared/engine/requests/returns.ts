// A rollback on request: an update to the definition that an earlier operation left.
import type { StackSpec } from '../../check/tree.ts';
import { retainedByAny } from '../../plan/destruction.ts';
import { Refusal } from '../../protocol/refusal.ts';
import type { ReturnOptions } from '../../protocol/requests.ts';
import type { PlanView } from '../../protocol/views.ts';
import type { BlobRef } from '../../state/common.ts';
import type { HistoryEntry } from '../../state/history.ts';
import { OpenDefinition } from '../../store/definitions.ts';
import { inParallel } from '../../store/parallel.ts';
import { shortDescription } from '../lifecycle/begin.ts';
import { historyOf } from '../lifecycle/history.ts';
import { checkReachable, checkUpdatable, isUnfinished } from '../lifecycle/states.ts';
import type { StoredStack } from '../live/live-stack.ts';
import { planChange } from '../planner/plan.ts';
import { Policies } from '../planner/policies.ts';
import { savePlan } from './plans.ts';
import { checkImmutables } from './submissions.ts';

function targetOf(
  { stack }: StoredStack,
  history: readonly HistoryEntry[],
  to: number | undefined,
): HistoryEntry & { definition: BlobRef } {
  const isEarlier = ({ definition }: HistoryEntry): boolean =>
    definition !== undefined && (definition !== stack.definition || isUnfinished(stack));
  const entry = history.findLast((one) => (to === undefined ? isEarlier(one) : one.number === to));
  if (entry?.definition !== undefined) return { ...entry, definition: entry.definition };
  const problem =
    to === undefined
      ? 'has no earlier definition to return to'
      : entry
        ? `was not left whole by the operation ${to}`
        : `has no operation ${to} in its history`;
  throw new Refusal(
    'not-supported',
    `The stack "${stack.name}" ${problem}. See "calor history ${stack.name}"`,
  );
}

/** The definitions that may have moved a resource since that operation, oldest first. */
async function moversSince(
  { stack, data }: StoredStack,
  history: readonly HistoryEntry[],
  operation: number,
): Promise<Map<BlobRef, StackSpec>> {
  // An earlier return may have taken back moves that were made before it.
  const since = history.reduce(
    (first, { number, returnsTo = first }) => (number > operation ? Math.min(first, returnsTo) : first),
    operation,
  );
  const sent = history.flatMap((entry) => (entry.number > since ? (entry.sent ?? []) : []));
  const loaded = await inParallel(
    new Set([...sent, ...(stack.unsettled?.movedBy ?? [])]),
    async (ref) => [ref, (await OpenDefinition.load(data.blobs, ref)).spec] as const,
  );
  // Entries tend to stay, and the stack's item must be small.
  const movesIn = ({ environment }: StackSpec): string =>
    JSON.stringify(environment.moved.map(({ from, to }) => [from, to]));
  const movers = loaded.filter(([, spec]) => spec.environment.moved.length > 0);
  return new Map(new Map(movers.map((one) => [movesIn(one[1]), one])).values());
}

/** The plan is saved, since no request could bring its definition. */
export async function planReturn(
  live: StoredStack,
  { to, refresh }: ReturnOptions,
): Promise<PlanView & { readonly returnsTo: number }> {
  const {
    host,
    stack,
    data,
    definition: { identifier },
  } = live;
  checkUpdatable(stack);
  await checkReachable(host, stack);
  const history = await historyOf(host, stack);
  const { number: returnsTo, definition } = targetOf(live, history, to);
  const stored = await OpenDefinition.load(data.blobs, definition);
  await stored.loadTemplate();
  const { spec } = stored;
  checkImmutables(live.stored.spec, spec);
  const movers = await moversSince(live, history, returnsTo);
  const destination = {
    spec,
    submission: await stored.submitted(),
    back: { operation: returnsTo, others: [...movers.values()] },
  };
  const { view, decisions } = await planChange(host, destination, live, { refresh });
  const update = {
    stack: {
      definition,
      description: shortDescription(spec.template.description),
      places: stack.places,
      retained: retainedByAny(stack, spec.environment),
    },
    settings: {},
    unvalidated: false,
    decisions,
    returnsTo,
    movedBy: [...movers.keys()],
  };
  const saved = await savePlan(host, stack, view, { update });
  return { ...(await (await Policies.of(host, identifier)).reviewed(saved)), returnsTo };
}
